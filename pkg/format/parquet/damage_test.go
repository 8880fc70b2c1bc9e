package parquet

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/test/testenv"
)

// readSome reads the start of each column, whatever data is, and returns the last error.
func readSome(t *testing.T, data []byte) (failure error) {
	file, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, field := range file.Schema() {
		reader, err := file.NewReader(column.Schema{field}, 0, len(file.RowGroups()))
		if err != nil {
			failure = err
			continue
		}
		if batch, err := reader.Next(); err != nil {
			failure = err
		} else {
			require.NoError(t, batch.Check())
			spell(batch.Columns[0], batch.Rows-1)
		}
		reader.Close()
	}
	return failure
}

func TestUnreadableFiles(t *testing.T) {
	good := writeSingle(t, ints(1, 2, 3))
	flipped := bytes.Clone(good)
	flipped[open(t, good).dataEnd-1] ^= 1
	withChunk := func(edit func(*format.ColumnChunk)) []byte {
		return withFooter(t, good, func(footer *format.FileMetaData) { edit(&footer.RowGroups[0].Columns[0]) })
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":            {nil, ErrNotParquet},
		"CSV":              {[]byte("id,total\n1,2.50\n"), ErrNotParquet},
		"only the magic":   {[]byte(magic), ErrTruncated},
		"cut short":        {good[:len(good)-1], ErrTruncated},
		"encrypted footer": {[]byte("PARE........PARE"), ErrEncrypted},
		"encrypted column": {withChunk(func(c *format.ColumnChunk) { c.CryptoMetadata.Value = &format.EncryptionWithFooterKey{} }), ErrEncrypted},
		"long footer":      {[]byte("PAR1....\xff\xff\xff\x7fPAR1"), ErrDamaged},
		"endless nesting":  {append([]byte(magic), appendTrailer(bytes.Repeat([]byte{0xfc}, 20<<20))...), ErrDamaged},
		"flipped bit":      {flipped, ErrDamaged},
		"chunk outside":    {withChunk(func(c *format.ColumnChunk) { c.MetaData.DataPageOffset = math.MaxInt64 }), ErrDamaged},
		"chunk too short":  {withChunk(func(c *format.ColumnChunk) { c.MetaData.TotalCompressedSize-- }), ErrDamaged},
		"wrong row count":  {withFooter(t, good, func(footer *format.FileMetaData) { footer.RowGroups[0].NumRows-- }), ErrDamaged},
		"lost row groups":  {withFooter(t, good, func(footer *format.FileMetaData) { footer.RowGroups = nil }), ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) { require.ErrorIs(t, readSome(t, c.data), c.want) })
	}
}

func smallFiles(t testing.TB) (files [][]byte) {
	schema, batch := sample(40)
	for _, codec := range Codecs {
		files = append(files, write(t, schema, WriterOptions{Codec: codec}, batch))
	}
	return files
}

// requireSurvives damages a file in many ways, none of which may panic or take much memory.
func requireSurvives(t *testing.T, data []byte, tries int) {
	random := rand.New(rand.NewPCG(2, uint64(len(data))))
	var before, after runtime.MemStats
	for try := range tries {
		broken := bytes.Clone(data)
		for range 1 + random.IntN(3) {
			damage := [][]byte{{byte(random.Int())}, {0}, {0xfe, 0xff, 0xff, 0xff, 0x03}}[random.IntN(3)]
			copy(broken[random.IntN(len(broken)):], damage)
		}
		runtime.ReadMemStats(&before)
		_ = readSome(t, broken) // Damage to a value or a statistic need not show.
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(160<<20), "try %d", try)
	}
}

func TestRandomDamage(t *testing.T) {
	for _, data := range smallFiles(t) {
		requireSurvives(t, data, 300)
	}
}

func TestRandomDamageToTheCorpus(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t), "parquet", "*.parquet"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { requireSurvives(t, data, 100) })
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range smallFiles(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { _ = readSome(t, data) })
}
