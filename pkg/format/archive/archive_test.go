package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/format/archive"
)

func TestAWantedNameMayNotComeTwice(t *testing.T) {
	var tarred, zipped bytes.Buffer
	tars, zips := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for _, name := range []string{"a.csv", "M\x84rz.txt", "M\x94rz.txt", "./a.csv"} {
		_, err := zips.Create(name)
		require.NoError(t, errors.Join(err, tars.WriteHeader(&tar.Header{Name: name})))
	}
	require.NoError(t, errors.Join(tars.Close(), zips.Close()))
	for name, file := range map[string][]byte{"x.tar": tarred.Bytes(), "x.zip": zipped.Bytes()} {
		_, kind := archive.Cut(name)
		_, err := kind.List(bytes.NewReader(file), int64(len(file)), "*.csv")
		assert.ErrorContains(t, err, `member "a.csv": it comes twice`)
		members, err := kind.List(bytes.NewReader(file), int64(len(file)), "*.txt")
		require.NoError(t, err)
		assert.Len(t, members, 2)
	}
}
