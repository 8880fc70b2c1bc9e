package run_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func onFileCall(before func(operation, url string) error) func(*run.Options) {
	return func(o *run.Options) { o.Files = o.Files.WithHook(before) }
}

// holdAt makes a daemon's first matching file call wait for release.
func holdAt(operation, part string) (option func(*run.Options), release func()) {
	var held atomic.Bool
	released := make(chan struct{})
	return onFileCall(func(op, url string) error {
		if op == operation && strings.Contains(url, part) && !held.Swap(true) {
			<-released
		}
		return nil
	}), func() { close(released); synctest.Wait() }
}

func inParts(count int) run.Request {
	return request(load, save("save", "load", "/out/{batch_idx|string}.csv", count))
}

func TestFewerPartsLeaveNoneOfTheOldOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		w.run(inParts(4), run.Succeeded)
		w.files.Put("/out/00003.csv", []byte("edited by hand"))
		require.NoError(w, w.Drop(w.ctx, "test", run.Actor{}))
		w.run(inParts(1), run.Succeeded)
		assert.Equal(w, map[string]string{"/out/00000.csv": numbers(10), "/out/00003.csv": "edited by hand"}, w.output())
	})
}

func TestOutputsNamedByRunAreAllKept(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(2)
		for range 2 {
			w.run(request(load, save("save", "load", "/out/{run_id|string}/a.csv", 1)), run.Succeeded)
		}
		assert.Equal(w, []string{"/out/00001/a.csv", "/out/00002/a.csv"}, w.outputNames())
	})
}

func TestAZombieCannotUndoALaterTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		hold, release := holdAt("move", "00001.csv")
		w.daemon(2, hold)
		first := w.start(inParts(3))
		synctest.Wait()
		w.files.Put("/in.csv", []byte(numbers(2)))
		w.run(inParts(2), run.Succeeded)
		release()
		w.await(first, run.Succeeded)
		assert.Equal(w, map[string]string{"/out/00000.csv": "n\r\n0\n", "/out/00001.csv": "n\r\n1\n"}, w.output())
	})
}

func TestAStopBeforePublishingLeavesThePreviousFile(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files.Put("/out/a.csv", []byte("earlier"))
		hold, release := holdAt("stat", ".a.csv")
		w.daemon(2, hold)
		ref := w.start(simple(1))
		synctest.Wait()
		w.stop(ref)
		release()
		time.Sleep(time.Minute)
		w.await(ref, run.Stopped)
		assert.Equal(w, map[string]string{"/out/a.csv": "earlier"}, w.output())

		w.resume(ref)
		w.await(ref, run.Succeeded)
		assert.Equal(w, map[string]string{"/out/a.csv": numbers(10)}, w.output())
	})
}

func TestAStopDuringPublishingLetsItFinishEvenIfTheDaemonDies(t *testing.T) {
	inWorld(t, func(w *world) {
		hold, release := holdAt("move", "00001.csv")
		defer release()
		doomed := w.daemon(1, hold)
		ref := w.start(inParts(3))
		synctest.Wait()
		w.stop(ref)
		doomed.kill()
		w.daemon(1)
		assert.Len(w, w.await(ref, run.Stopped).Nodes[1].Files, 3)
		assert.Equal(w, []string{"/out/00000.csv", "/out/00001.csv", "/out/00002.csv"}, w.outputNames())
	})
}

func TestALostStagedFileIsMadeAgain(t *testing.T) {
	for _, at := range [][2]string{{"stat", ".00000.csv"}, {"move", "00001.csv"}} {
		inWorld(t, func(w *world) {
			hold, release := holdAt(at[0], at[1])
			w.daemon(1, hold)
			ref := w.start(inParts(2))
			synctest.Wait()
			require.NoError(w, w.files.RemoveStaging(w.ctx, "/out/00001.csv", ""))
			release()
			w.await(ref, run.Succeeded)
			assert.Equal(w, map[string]string{"/out/00000.csv": numbers(5), "/out/00001.csv": "n\r\n5\n6\n7\n8\n9\n"}, w.output())
		})
	}
}

func TestAFailedPartPublishesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.daemon(1, onFileCall(func(operation, url string) error {
			if operation == "commit" && strings.Contains(url, "00002") {
				return errors.New("broken")
			}
			return nil
		}))
		assert.ErrorContains(w, w.run(inParts(3), run.Failed).Err(), "batch 2 (00002.csv)")
		assert.Empty(w, w.output())
	})
}

func TestADaemonMustSeeTheStartersFolders(t *testing.T) {
	inWorld(t, func(w *world) {
		elsewhere := location.NewInMemory()
		w.daemon(1, func(o *run.Options) { o.Files = elsewhere })
		assert.ErrorContains(w, w.run(simple(1), run.Failed).Err(), "must be the same folder")

		elsewhere.Put("/in.csv", []byte(numbers(10)))
		assert.ErrorContains(w, w.run(simple(1), run.Failed).Err(), "does not see the folder /out")
		assert.Len(w, elsewhere.Contents(), 1, "nothing is published where the starter would not find it")
	})
}

func TestAnOutputOfNoFilesNeedsTheStartersFolderToo(t *testing.T) {
	inWorld(t, func(w *world) {
		elsewhere := location.NewInMemory()
		elsewhere.Put("/in.csv", []byte(numbers(10)))
		w.daemon(1, func(o *run.Options) { o.Files = elsewhere })
		// It could not remove the files of an earlier run, which would then pass for this one's.
		status := w.run(request(load, "none: {r: load, w: {having: w.n < 0}}", "save: {r: none, w: {url_template: '/out/{partition}.csv', partition_by: n}}"), run.Failed)
		assert.ErrorContains(w, status.Err(), "does not see the folder /out")
	})
}
