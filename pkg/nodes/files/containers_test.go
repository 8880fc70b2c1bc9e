package files_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/table"
)

func gzipped(t *testing.T, text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	require.NoError(t, writer.Close())
	return packed.String()
}

// archives returns an archive of each kind, by name. Each of its files is a name and then a content.
func archives(t *testing.T, files ...string) inputs {
	var tarred, zipped strings.Builder
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, tarWriter.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))}))
		entry, err := zipWriter.Create(files[i])
		require.NoError(t, err)
		_, err = io.WriteString(io.MultiWriter(tarWriter, entry), files[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, tarWriter.Close())
	require.NoError(t, zipWriter.Close())
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	return inputs{
		"a.tar": tarred.String(), "a.zip": zipped.String(), "a.tgz": gzipped(t, tarred.String()),
		"a.tar.zst": string(encoder.EncodeAll([]byte(tarred.String()), nil)),
	}
}

func TestCompressedFiles(t *testing.T) {
	packed := gzipped(t, "n;price\r\n1;2,") + gzipped(t, "50\r\n2;1.234,5\r\n")
	for _, settings := range []string{"", "columns: {n: int, price: decimal2}"} {
		check(t, "1|2.5;2|1234.5", inputs{"a.csv.gz": packed}, readsFile("a.csv.gz", settings))
		check(t, "!a.csv.gz: the compressed data is cut short", inputs{"a.csv.gz": packed[:len(packed)-3]}, readsFile("a.csv.gz", "rejects: {share: 1}, "+settings))
	}
	check(t, "!b.csv.gz has the same content as", inputs{"a.csv.gz": packed, "b.csv.gz": packed}, readsFile("*.csv.gz", ""))
	check(t, "!or is not gzip", inputs{"a.csv.gz": "n\n1\n2\n3\n4\n5\n"}, readsFile("a.csv.gz", ""))
	check(t, "!remove the last suffix", inputs{"a.csv": "n\n1"}, reads(""), "w: {r: t, w: {url_template: o.parquet.gz}}")
}

func TestMembersOfArchives(t *testing.T) {
	given := archives(t,
		"./data/", "", "./data/b.csv", "n,x\n"+numbered(30, "%d,\n"), "./data/._b.csv", "\x00\x05", "__MACOSX/c.csv", "\x00",
		"notes.txt", "hello", "data/a.csv", "x,n\n,31\n,oops\n", "z.ndjson.gz", gzipped(t, `{"n":5}`), "empty.ndjson.gz", gzipped(t, ""))
	for name := range given {
		t.Run(name, func(t *testing.T) {
			const csvs = "member: '*.csv', columns: {n: int}, "
			outcome := check(t, numbered(30, "%d|"+name+"/data/b.csv;")+"31|"+name+"/data/a.csv", given, readsFile(name, csvs+"source: file, rejects: {max: 1}"))
			assert.Contains(t, rowsOf(t, outcome, "t.rejects"), name+"/data/a.csv|3|n|oops")
			if split := len(outcome.Stages["t"][0].Batches); name == "a.tar" {
				assert.Greater(t, split, 2)
			} else if name == "a.zip" {
				assert.Equal(t, 2, split)
			}
			check(t, "!"+name+"/data/a.csv, line 3: column", given, readsFile(name, csvs))
			check(t, "!"+name+"/data/a.csv, line 3: column", given, readsFile(name, csvs+"rejects: {max: 0}"))
			check(t, numbered(30, "%d|null;")+"31|null;oops|null", given, readsFile(name, "member: 'data/*.csv'"))
			check(t, "5|1", given, readsFile(name, "member: '**/*.ndjson.gz', line: at"))
			check(t, `!no member matches "*.tsv"; there are: data/b.csv, notes.txt`, given, readsFile(name, "member: '*.tsv', columns: {n: int}"))
			check(t, `!set "member"`, given, readsFile(name, ""))
		})
	}
}

func TestAnArchiveThatIsCutShortFails(t *testing.T) {
	given := archives(t, "a.csv", "n\n1\n", "b.csv", "n\n2\n")
	const settings = "member: '*.csv', columns: {n: int}, rejects: {share: 1}"
	for name, content := range given {
		for end := 0; end < len(content)-512 || end < len(content) && name != "a.tar"; end += 1 + len(content)/512*63/6 {
			_, err := run(t, table.Sizing{}, inputs{name: content[:end]}, readsFile(name, settings))
			require.ErrorContains(t, err, "cut short", "%s at %d", name, end)
		}
	}
	check(t, "!cut short", inputs{"a.tgz": gzipped(t, given["a.tar"][:1024])}, readsFile("a.tgz", settings))
	check(t, "!more after its end mark", inputs{"a.tar": given["a.tar"] + given["a.tar"]}, readsFile("a.tar", settings))
	checksum := string(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte("n\n2\n"))))
	check(t, "!a.zip/b.csv: the archive is cut short or damaged", inputs{"a.zip": strings.ReplaceAll(given["a.zip"], checksum, "oops")}, readsFile("a.zip", settings))
}

func TestAMemberIsReadAgainPastWhatIsKept(t *testing.T) {
	given := archives(t, "a.csv", "n\n1\n", "b.csv", strings.Repeat("\n", 9<<20)+"n\n2\n")
	outcome, err := run(t, table.Sizing{}, given, readsFile("a.tgz", "member: '*.csv', columns: {n: int}"))
	require.NoError(t, err)
	assert.Equal(t, "1;2", rowsOf(t, outcome, "t"))
}

func TestParquetInAnArchive(t *testing.T) {
	written, err := run(t, table.Sizing{}, inputs{"a.csv": "n\n1\n"}, reads(""), "w: {r: t, w: {url_template: o.parquet}}")
	require.NoError(t, err)
	given := archives(t, "notes.txt", "hello", "o.parquet", written.Files["o.parquet"])
	check(t, "1", given, readsFile("a.tar", "member: '*.parquet'"))
	check(t, "!cannot be read as a stream", given, readsFile("a.zip", "member: '*.parquet'"))
}
