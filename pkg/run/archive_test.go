package run_test

import (
	"archive/tar"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) export(ref run.Ref) []byte {
	w.Helper()
	var archive bytes.Buffer
	require.NoError(w, w.Export(w.ctx, ref, &archive, run.Actor{User: "eve"}))
	return archive.Bytes()
}

func (w *world) restore(archive []byte) (run.Summary, bool, error) {
	return w.Import(w.ctx, "", bytes.NewReader(archive), run.Actor{User: "ida"})
}

// archiveOfARun returns the archive of a run that read its input from another.
func archiveOfARun(t *testing.T) (archive []byte, output string) {
	inWorld(t, func(w *world) {
		w.daemon(1)
		w.run(request(load), run.Succeeded)
		r := from(simple(2), "a")
		r.Source.Text += "notify: {on: success, webhook: ops}\n"
		archive, output = w.export(w.run(r, run.Succeeded).Ref), w.output()["/out/a.csv"]
	})
	return archive, output
}

func TestAnImportedRunStandsAlone(t *testing.T) {
	archive, output := archiveOfARun(t)
	inWorld(t, func(w *world) {
		watched := w.watch()
		w.daemon(1)
		time.Sleep(time.Minute)
		restored, isNew, err := w.restore(archive)
		require.NoError(w, err)
		assert.True(w, isNew)
		assert.Equal(w, []int{1, 2}, []int{restored.Number, restored.Origin.Number})
		time.Sleep(time.Minute)
		assert.Empty(w, w.await(restored.Ref, run.Succeeded).Notices)
		assert.Empty(w, w.executions())
		assert.Empty(w, w.output())
		assert.Equal(w, []string{"ida import 1"}, w.trail(run.AuditQuery{}))
		w.requireReadable(restored.Ref, "load")

		history, err := w.Events(w.ctx, restored.Ref)
		require.NoError(w, err)
		var kinds []run.EventKind
		for _, event := range history {
			kinds = append(kinds, event.Kind)
		}
		assert.Equal(w, []run.EventKind{run.EventStart, run.EventPublish, run.EventEnd, run.EventImport}, kinds)

		bundles := watched.bundles()
		again, isNew, err := w.restore(archive)
		require.NoError(w, err)
		assert.False(w, isNew)
		assert.Equal(w, restored.Ref, again.Ref)
		assert.ElementsMatch(w, bundles, watched.bundles())

		w.run(from(simple(2), "save"), run.Succeeded)
		assert.Equal(w, output, w.output()["/out/a.csv"])

		w.run(simple(2), run.Succeeded)
		assert.Equal(w, "deleted", w.collect(run.CollectRequest{})[1])
		for _, bundle := range bundles {
			assert.NotContains(w, watched.bundles(), bundle)
		}
		_, isNew, err = w.restore(archive)
		require.NoError(w, err)
		assert.True(w, isNew)
	})
}

func TestAStoppedRunIsImportedWithNothingLeftToDo(t *testing.T) {
	inWorld(t, func(w *world) {
		ref := w.start(simple(1))
		require.ErrorIs(w, w.Export(w.ctx, ref, io.Discard, run.Actor{}), run.ErrInvalid)
		require.NoError(w, w.Stop(w.ctx, ref, run.Actor{}))
		restored, _, err := w.restore(w.export(ref))
		require.NoError(w, err)
		assert.Equal(w, run.Stopped, restored.State)
		w.daemon(1)
		require.NoError(w, w.Resume(w.ctx, restored.Ref, run.Actor{}))
		w.await(restored.Ref, run.Failed)
		assert.Empty(w, w.executions())
	})
}

// rewritten returns the archive with each entry changed.
func rewritten(t *testing.T, archive []byte, change func(*tar.Header, []byte) []byte) []byte {
	var result bytes.Buffer
	reader, writer := tar.NewReader(bytes.NewReader(archive)), tar.NewWriter(&result)
	for entry, err := reader.Next(); err == nil; entry, err = reader.Next() {
		data, err := io.ReadAll(reader)
		require.NoError(t, err)
		data = change(entry, data)
		entry.Size = int64(len(data))
		require.NoError(t, writer.WriteHeader(entry))
		_, err = writer.Write(data)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return result.Bytes()
}

func TestADamagedArchiveLeavesNothing(t *testing.T) {
	archive, _ := archiveOfARun(t)
	var damaged [][]byte
	for length := 0; length < len(archive); length += 128 {
		damaged = append(damaged, archive[:length])
	}
	for _, name := range []string{"manifest.json", "chunks/1", "chunks/3", "SHA256SUMS"} {
		for share := range 40 {
			damaged = append(damaged, rewritten(t, archive, func(entry *tar.Header, data []byte) []byte {
				if entry.Name == name {
					data[len(data)*share/40] ^= 1
				}
				return data
			}))
		}
	}
	damaged = append(damaged, rewritten(t, archive, func(entry *tar.Header, data []byte) []byte {
		entry.Name = strings.Replace(entry.Name, "chunks/", "../", 1)
		return data
	}))
	inWorld(t, func(w *world) {
		watched := w.watch()
		for i, each := range damaged {
			_, _, err := w.restore(each)
			require.ErrorIs(w, err, run.ErrDamagedArchive, i)
		}
		for format, advice := range map[string]string{"1": "with the Runnel that wrote it", "4": "upgrade Runnel"} {
			_, _, err := w.restore(bytes.Replace(archive, []byte(`"runnel_archive":3`), []byte(`"runnel_archive":`+format), 1))
			require.ErrorContains(w, err, "the archive has format "+format)
			require.ErrorContains(w, err, advice)
		}
		assert.Empty(w, slices.DeleteFunc(watched.keys(), func(key string) bool { return strings.HasPrefix(key, "import/") }))
	})
}

func TestCollectionConcludesAnImportThatDied(t *testing.T) {
	archive, _ := archiveOfARun(t)
	for writes, died := 0, true; died; writes++ {
		inWorld(t, func(w *world) {
			watched := w.watch()
			_, _, err := w.dyingAfter(writes).Import(w.ctx, "", bytes.NewReader(archive), run.Actor{})
			died = err != nil
			if len(w.collect(run.CollectRequest{})) == 0 {
				require.Empty(w, watched.bundles(), "after %d writes", writes)
			} else {
				w.requireReadable(run.Ref{Keyspace: "test", Number: 1}, "a")
			}
		})
	}
}
