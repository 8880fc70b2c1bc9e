// Package input generates the benchmark's input files and caches them.
//
// A file's bytes depend only on its generator's version and its number of rows.
// The cache is keyed by those two, and a set of files appears whole or not at all.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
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
}

// Get returns the folder that holds the named set of files, generating it if need be.
func (c Cache) Get(name string) (string, error) {
	g, known := c.generators()[name]
	if !known {
		return "", fmt.Errorf("unknown input %q", name)
	}
	rows := int(math.Ceil(float64(g.rows) * c.Scale))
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
		"orders":         {ordersVersion, 2_000_000, writeOrdersAndItems},
		"orders-parquet": {ordersVersion, 2_000_000, c.writeOrdersParquet},
		"items-ndjson":   {ordersVersion, 2_000_000, c.itemsAs("items.ndjson")},
		"items-gzip":     {ordersVersion, 2_000_000, c.itemsAs("items.csv.gz")},
		"items-zstd":     {ordersVersion, 2_000_000, c.itemsAs("items.csv.zst")},
		"reviews-tar":    {1, 10_000_000, archiveWriter(false)},
		"reviews-tgz":    {1, 10_000_000, archiveWriter(true)},
		"items-100k":     {ordersVersion, 40_000, writeOrdersAndItems},
		"shipments":      {ordersVersion, 1_000_000, writeShipments},
		"products":       {productsVersion, 1_000_000, writeProducts},
		"criteria-4":     {productsVersion, 0, criteriaWriter(4)},
		"criteria-2000":  {productsVersion, 0, criteriaWriter(2000)},
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writeRows writes a header and then the lines that appendRow builds.
func writeRows(path, header string, rows int, appendRow func(line []byte, row int) []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writer := bufio.NewWriterSize(file, 1<<20)
	line := []byte(header)
	for row := 0; ; row++ {
		line = append(line, '\n')
		if _, err = writer.Write(line); err != nil || row == rows {
			return errors.Join(err, writer.Flush(), file.Close())
		}
		line = appendRow(line[:0], row)
	}
}
