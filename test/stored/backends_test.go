package stored

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// backEnd moves a store in and out of a fixture, behind Runnel's back.
type backEnd struct {
	name, file string
	// project returns one whose store does not exist yet.
	project func(*testing.T) *harness.Project
	// save returns the same bytes for as long as nothing is written.
	save    func(*testing.T, *harness.Project) []byte
	restore func(*testing.T, *harness.Project, []byte)
	// replace changes some bytes in every record and decision, to as many others.
	replace func(t *testing.T, p *harness.Project, old, replacement string)
	// raise gives the store a format from the future.
	raise func(*testing.T, *harness.Project)
}

var backEnds = []backEnd{
	{"local", "local.zip", harness.Local, saveFolder, restoreFolder, replaceInFolder, raiseFolder},
	{"cassandra", "cassandra.cql.gz", onCassandra, saveKeyspace, restoreKeyspace, replaceInKeyspace, raiseKeyspace},
}

const (
	folder       = ".runnel"
	database     = folder + "/store.db"
	futureFormat = 9
)

func saveFolder(t *testing.T, p *harness.Project) []byte {
	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	require.NoError(t, filepath.WalkDir(p.Path(folder), func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// Unlike AddFS, this leaves out the times and the owner's modes.
		name := strings.TrimPrefix(file, p.Path(folder))[1:]
		into, err := archive.Create(filepath.ToSlash(name))
		if err == nil {
			_, err = io.WriteString(into, p.Read(filepath.Join(folder, name)))
		}
		return err
	}))
	require.NoError(t, archive.Close())
	return saved.Bytes()
}

func restoreFolder(t *testing.T, p *harness.Project, saved []byte) {
	archive, err := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(p.Path(folder), archive))
}

// replaceInFolder edits the database's file, in which SQLite keeps values as they are and with no checksum.
func replaceInFolder(_ *testing.T, p *harness.Project, old, replacement string) {
	p.Write(database, strings.ReplaceAll(p.Read(database), old, replacement))
}

func raiseFolder(_ *testing.T, p *harness.Project) {
	const userVersion = 63 // Its last byte, in SQLite's header.
	content := []byte(p.Read(database))
	content[userVersion] = futureFormat
	p.Write(database, string(content))
}

// onCassandra keeps the in-process queue, so that commands do their own work.
func onCassandra(t *testing.T) *harness.Project {
	p := harness.Cluster(t)
	delete(p.Env, "RUNNEL_QUEUE")
	return p
}

// savedKeyspace stands for the keyspace's name in a dump.
const savedKeyspace = "runnel_fixture."

func keyspaceOf(p *harness.Project) string {
	address, _, _ := strings.Cut(p.Env["RUNNEL_STORE"], "?")
	return path.Base(address)
}

func dump(t *testing.T, p *harness.Project) (statements []string) {
	session := harness.Cassandra(t, p.Env["RUNNEL_STORE"])
	defer session.Close()
	described, err := session.Query("DESCRIBE KEYSPACE " + keyspaceOf(p)).Iter().SliceMap()
	require.NoError(t, err)
	for _, table := range described[1:] {
		definition := strings.Join(strings.Fields(table["create_statement"].(string)), " ")
		statements = append(statements, strings.Replace(definition, keyspaceOf(p)+".", savedKeyspace, 1))
		rows, err := session.Query(fmt.Sprintf("SELECT JSON * FROM %s.%s", keyspaceOf(p), table["name"])).Iter().SliceMap()
		require.NoError(t, err)
		for _, row := range rows {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s%s JSON '%s';", savedKeyspace, table["name"], row["[json]"]))
		}
	}
	return statements
}

func execute(t *testing.T, p *harness.Project, statements ...string) {
	session := harness.Cassandra(t, p.Env["RUNNEL_STORE"])
	defer session.Close()
	var running errgroup.Group
	running.SetLimit(16)
	for _, statement := range statements {
		query := session.Query(strings.Replace(statement, savedKeyspace, keyspaceOf(p)+".", 1))
		if strings.HasPrefix(statement, "INSERT") {
			running.Go(query.Exec)
		} else {
			require.NoError(t, query.Exec())
		}
	}
	require.NoError(t, running.Wait())
}

func saveKeyspace(t *testing.T, p *harness.Project) []byte {
	var saved bytes.Buffer
	compressor := gzip.NewWriter(&saved)
	_, err := io.WriteString(compressor, strings.Join(dump(t, p), "\n"))
	require.NoError(t, errors.Join(err, compressor.Close()))
	return saved.Bytes()
}

func restoreKeyspace(t *testing.T, p *harness.Project, saved []byte) {
	expander, err := gzip.NewReader(bytes.NewReader(saved))
	require.NoError(t, err)
	text, err := io.ReadAll(expander)
	require.NoError(t, err)
	create := "CREATE KEYSPACE " + keyspaceOf(p) + " WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
	execute(t, p, append([]string{create}, strings.Split(string(text), "\n")...)...)
}

func replaceInKeyspace(t *testing.T, p *harness.Project, old, replacement string) {
	old, replacement = hex.EncodeToString([]byte(old)), hex.EncodeToString([]byte(replacement))
	var changed []string
	for _, statement := range dump(t, p) {
		if strings.Contains(statement, old) {
			changed = append(changed, strings.ReplaceAll(statement, old, replacement))
		}
	}
	execute(t, p, changed...)
}

func raiseKeyspace(t *testing.T, p *harness.Project) {
	execute(t, p, fmt.Sprintf("INSERT INTO %sformat (part, version) VALUES (0, %d)", savedKeyspace, futureFormat))
}
