package daemon

import (
	"context"
	"sync"

	"github.com/runnel-etl/runnel/pkg/schedule"
)

// duty is a schedule that this daemon tends.
type duty struct {
	revision string
	nudges   chan struct{}
	stop     context.CancelFunc
}

// tendSchedules gives each schedule that falls to this daemon a goroutine, so that one which hangs holds up no other.
func (d *daemon) tendSchedules(keeper *schedule.Keeper) {
	duties := map[string]*duty{}
	var tenders sync.WaitGroup
	defer tenders.Wait()
	d.every(d.taking, reconcileInterval, "could not look for schedules", func(ctx context.Context) error {
		revisions, err := keeper.Revisions(ctx)
		if err != nil {
			return err
		}
		for name, revision := range revisions {
			switch own := duties[name]; {
			case !d.worker.Owns("schedule/" + name):
				delete(revisions, name)
			case own == nil:
				tending, stop := context.WithCancel(ctx)
				own = &duty{revision, make(chan struct{}, 1), stop}
				duties[name] = own
				tenders.Go(func() { keeper.Tend(tending, name, own.nudges) })
			case own.revision != revision && len(own.nudges) == 0:
				own.revision = revision
				own.nudges <- struct{}{}
			}
		}
		for name, own := range duties {
			if _, kept := revisions[name]; !kept {
				own.stop()
				delete(duties, name)
			}
		}
		return nil
	})
}
