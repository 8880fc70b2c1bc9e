package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hangOnce makes the first attempt at batch 0 wait to be cancelled.
func hangOnce(ctx context.Context, b *toyBatch) error {
	if b.index == 0 && b.try == 1 {
		return hang(ctx)
	}
	return nil
}

func TestADeadDaemonsBatchRestartsWithinFiveSeconds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(hangOnce)
		doomed := w.daemon(2)
		ref := w.start(simple(4))
		synctest.Wait()
		w.daemon(2)
		time.Sleep(7001 * time.Millisecond)
		killed := time.Now()
		doomed.kill()
		assert.WithinRange(w, w.await(ref, run.Succeeded).Ended, killed.Add(2*time.Second), killed.Add(5*time.Second))
		assert.Equal(w, map[string]int{"a/0": 2, "a/1": 1, "a/2": 1, "a/3": 1}, w.executions())
	})
}

func TestNobodyWaitsForADaemonThatIsKnownToBeGone(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.run=^$")
	require.NoError(t, ended.Run())
	for name, end := range map[string]func(*world, *process){
		"it exits": func(_ *world, p *process) { p.abort() },
		"its process on this host is no more": func(w *world, p *process) {
			p.kill()
			beats, err := w.options.Store.ListHeartbeats(w.ctx)
			require.NoError(w, err)
			beat := regexp.MustCompile(`"id":\d+`).ReplaceAll(beats[0].Value, fmt.Appendf(nil, `"id":%d`, ended.Process.Pid))
			require.NoError(w, w.options.Store.PutHeartbeat(w.ctx, beats[0].Name, beat))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.whenBatch(hangOnce)
				first := w.daemon(2)
				ref := w.start(simple(4))
				synctest.Wait()
				end(w, first)
				<-first.done
				w.resume(ref)
				w.daemon(2)
				status := w.await(ref, run.Succeeded)
				assert.Equal(w, status.Started, status.Ended)
				assert.Equal(w, map[string]int{"a/0": 2, "a/1": 1, "a/2": 1, "a/3": 1}, w.executions())
			})
		})
	}
}

func TestAStuckBatchGetsARivalAndASlowOneDoesNot(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(func(ctx context.Context, b *toyBatch) error {
			for i := 0; b.index == 1 && i < 10; i++ {
				time.Sleep(10 * time.Second)
				b.Progress(0)
			}
			return hangOnce(ctx, b)
		})
		w.daemon(3)
		ref := w.run(simple(2), run.Succeeded).Ref
		assert.Equal(w, []run.Outcome{run.OutcomeReleased, run.OutcomeSucceeded}, w.outcomes(ref, "a", 0))
		assert.Equal(w, []run.Outcome{run.OutcomeSucceeded}, w.outcomes(ref, "a", 1))
	})
}

func TestABatchThatKillsDaemonsIsTriedAloneAndThenFails(t *testing.T) {
	inWorld(t, func(w *world) {
		var running atomic.Int64
		poisoned := make(chan struct{})
		w.whenBatch(func(ctx context.Context, b *toyBatch) error {
			running.Add(1)
			defer running.Add(-1)
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				return ctx.Err()
			}
			if b.index == 0 {
				time.Sleep(100 * time.Millisecond)
			}
			if b.index != 1 {
				return nil
			}
			if b.try > 2 {
				assert.EqualValues(w, 1, running.Load(), "try %d is alone", b.try)
			}
			poisoned <- struct{}{}
			return hang(ctx)
		})
		ref := w.start(simple(2))
		for range 4 {
			victim := w.daemon(4)
			<-poisoned
			victim.kill()
		}
		w.daemon(4)
		assert.ErrorContains(w, w.await(ref, run.Failed).Err(), "batch 1: the batch was tried 4 times, and 4 times the daemon running it died")
		assert.Equal(w, []run.Outcome{"", "", run.OutcomeSucceeded}, w.outcomes(ref, "a", 0), "the bystander is not blamed")
	})
}

func TestRerunPolicyFailBindsOnlyUserCode(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(hangOnce)
		doomed := w.daemon(1)
		ref := w.start(simple(1, "rerun_policy: fail"))
		time.Sleep(time.Minute)
		doomed.kill()
		w.daemon(1)
		assert.ErrorContains(w, w.await(ref, run.Failed).Err(), `rerun_policy is "fail"`)
		assert.Equal(w, 1, w.executions()["a/0"])
	})
	inWorld(t, func(w *world) {
		var doomed *process
		doomed = w.daemon(1, onFileCall(func(operation, _ string) error {
			if operation != "commit" {
				return nil
			}
			doomed.kill()
			return errors.New("killed")
		}))
		ref := w.start(request(load, save("save", "load", "/out/a.csv", 1, "rerun_policy: fail")))
		<-doomed.done
		w.daemon(1)
		w.await(ref, run.Succeeded)
		assert.Equal(w, []run.Outcome{"", run.OutcomeSucceeded}, w.outcomes(ref, "save", 0))
	})
}

func TestAStoreOutageKillsNobody(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(func(context.Context, *toyBatch) error {
			time.Sleep(25 * time.Second)
			return nil
		})
		daemons := []*process{w.daemon(1), w.daemon(1), w.daemon(1)}
		ref := w.start(simple(1))
		for _, down := range []bool{false, true, false} {
			for _, p := range daemons {
				p.store.down.Store(down)
			}
			time.Sleep(10250 * time.Millisecond)
		}
		w.await(ref, run.Succeeded)
		assert.Equal(w, 1, w.executions()["a/0"])
	})
}

func TestASmallRunIsNotStarvedBehindALargeOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.whenBatch(takeASecond)
		w.daemon(4)
		large := w.start(simple(400))
		time.Sleep(10 * time.Second)
		small := w.run(request(load, copyOf("b", "load", 1)), run.Succeeded)
		assert.Less(w, small.Ended.Sub(small.Started), 10*time.Second)
		assert.Greater(w, w.await(large, run.Succeeded).Ended.Sub(small.Ended), time.Minute)
	})
}
