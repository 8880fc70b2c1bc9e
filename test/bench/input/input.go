// Package input generates the benchmark's input files and caches them.
//
// A file's bytes depend only on its generator's version and its number of rows.
// The cache is keyed by those two, and a set of files appears whole or not at all.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
)

// generator writes one set of files into a folder.
type generator struct {
	// version must grow whenever the bytes change, or old caches will be used.
	version int
	// rows is the size at scale 1. A set without rows is the same at every scale.
	rows  int
	write func(folder string, rows int) error
}

// Cache is a folder of generated inputs.
type Cache struct {
	Folder string
	// Scale multiplies the usual number of rows.
	Scale float64
	// DuckDB runs SQL in a folder, for inputs that must be as DuckDB writes them.
	DuckDB func(folder, sql string) error
	// TPCH runs tpchgen-cli in a folder.
	TPCH func(folder string, arguments ...string) error
	// MostRows, unless 0, caps the rows of every set.
	MostRows int
}

// Get returns the folder that holds the named set of files, generating it if need be.
func (c Cache) Get(name string) (string, error) {
	g, known := c.generators()[name]
	if !known {
		return "", fmt.Errorf("unknown input %q", name)
	}
	rows := int(math.Ceil(float64(g.rows) * c.Scale))
	if c.MostRows > 0 {
		rows = min(rows, c.MostRows)
	}
	folder := filepath.Join(c.Folder, fmt.Sprintf("%s-v%d-%d", name, g.version, rows))
	if exists(folder) {
		return folder, nil
	}
	aside, err := os.MkdirTemp(c.Folder, "unfinished-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(aside)
	if err := g.write(aside, rows); err != nil {
		return "", fmt.Errorf("generating %s: %w", name, err)
	}
	// Another benchmark may have finished the same files first.
	if err := os.Rename(aside, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
}

func (c Cache) generators() map[string]generator {
	const ordersVersion, productsVersion = 1, 1
	return map[string]generator{
		"orders":          {ordersVersion, 2_000_000, writeOrdersAndItems},
		"orders-parquet":  {ordersVersion, 2_000_000, c.writeOrdersParquet},
		"items-ndjson":    {ordersVersion + 1, 2_000_000, writeItemsNDJSON},
		"items-gzip":      {ordersVersion + 1, 2_000_000, writeItemsGzip},
		"items-files":     {ordersVersion, 2_000_000, writeItemFiles},
		"orders-skewed":   {ordersVersion, 2_000_000, writeSkewedOrders},
		"orders-quoted":   {ordersVersion + 1, 2_000_000, writeQuotedOrders},
		"dimensions":      {ordersVersion, 2_000_000, writeDimensions},
		"sales":           {1, 24_000_000, writeSales},
		"payments":        {1, 20_000_000, writePayments},
		"ratings":         {1, 5_000_000, writeRatings},
		"subscribers":     {1, 5_000_000, c.writeSubscribers},
		"survey":          {1, 600_000, writeSurvey},
		"contacts":        {1, 1_000_000, writeContacts},
		"shipments-large": {ordersVersion, 16_000_000, writeShipments},
		"tpch":            {1, tpchRowsPerFactor, c.writeTPCH},
		"items-zstd":      {ordersVersion, 2_000_000, c.itemsAs("items.csv.zst")},
		"reviews-tar":     {1, 10_000_000, archiveWriter(false)},
		"reviews-tgz":     {1, 10_000_000, archiveWriter(true)},
		"items-100k":      {ordersVersion, 40_000, writeOrdersAndItems},
		"shipments":       {ordersVersion, 1_000_000, writeShipments},
		"products":        {productsVersion, 1_000_000, writeProducts},
		"criteria-4":      {productsVersion + 2, 0, criteriaWriter(4)},
		"criteria-2000":   {productsVersion + 2, 0, criteriaWriter(2000)},
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// rowMaker appends the text of a row. It is called for each in turn.
type rowMaker func(line []byte, row int) []byte

// writeRows writes a header and then the lines that appendRow builds, compressed if the path's suffix says so.
func writeRows(path, header string, rows int, appendRow rowMaker) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var out io.Writer = file
	if strings.HasSuffix(path, ".gz") {
		compressor := gzip.NewWriter(file)
		defer func() { err = errors.Join(err, compressor.Close()) }()
		out = compressor
	}
	writer := bufio.NewWriterSize(out, 1<<20)
	line := []byte(header)
	for row := 0; ; row++ {
		line = append(line, '\n')
		if _, err = writer.Write(line); err != nil || row == rows {
			return errors.Join(err, writer.Flush())
		}
		line = appendRow(line[:0], row)
	}
}

// together runs the writers of several files at the same time.
func together(writers ...func() error) error {
	var group errgroup.Group
	for _, write := range writers {
		group.Go(write)
	}
	return group.Wait()
}
