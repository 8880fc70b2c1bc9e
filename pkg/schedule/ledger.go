package schedule

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// format is the version of all that this package stores.
	format = 1
	// Once a ledger has mostDecisions, all but the newest keptDecisions are deleted.
	mostDecisions = 32
	keptDecisions = 8
)

var (
	// errLost means that another decision took the position.
	errLost = errors.New("another decision came first")
	// errOvertaken means that the schedule has moved on so far that nobody can tell whether a decision stood.
	errOvertaken = fmt.Errorf("%w: this process was held up, and the schedule has moved on; look at it again", run.ErrConflict)
)

// stored is the shape of every stored value.
type stored[T any] struct {
	Format int `json:"format"`
	// Nonce keeps two equal proposals from both winning.
	Nonce string `json:"nonce"`
	Value T      `json:"value"`
}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(stored[T]{format, rand.Text(), value})
}

func decode[T any](data []byte) (T, error) {
	var s stored[T]
	err := json.Unmarshal(data, &s)
	if s.Format > format {
		err = fmt.Errorf("a schedule has format %d, and this Runnel knows formats up to %d: upgrade Runnel", s.Format, format)
	}
	return s.Value, err
}

func put[T any](ctx context.Context, records store.Records, partition, name string, value T) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return records.Put(ctx, partition, name, data)
}

// ledger is one schedule's decisions, at positions 1, 2, 3 and so on.
//
// Old ones are deleted, so a process that was frozen could win a position a second
// time. The floor is therefore raised before any delete, and is read after every
// read or win: only a decision at or above it counts.
type ledger struct {
	store store.Store
	name  string

	// position and data are the newest decision known.
	position, floor int
	data            []byte
}

func (l *ledger) key(position int) string { return fmt.Sprintf("schedule/%s/%d", l.name, position) }

func (l *ledger) floors() string { return "schedule/" + l.name + "/floors" }

// floorName sorts the highest first, so that a late write cannot lower the floor, and a read passes no tombstone.
func floorName(floor int) string { return fmt.Sprintf("%019d", math.MaxInt64-int64(floor)) }

func (l *ledger) readFloor(ctx context.Context) error {
	records, err := l.store.List(ctx, l.floors(), "", 1)
	if l.floor = 1; len(records) > 0 {
		l.floor, err = decode[int](records[0].Value)
	}
	return err
}

// read returns the newest state, which is zero for a name that was never used.
func (l *ledger) read(ctx context.Context) (*state, error) {
	// The known position is read again, since a store may forget it.
	for from := max(l.position, 1); ; from = l.floor {
		if err := errors.Join(l.walk(ctx, from), l.readFloor(ctx)); err != nil {
			l.position = 0
			return nil, err
		}
		switch {
		case l.data != nil && l.position >= l.floor:
			return decode[*state](l.data)
		case from != l.floor: // The walk began at a position that is gone.
		case from == 1:
			return &state{}, nil
		default:
			return nil, fmt.Errorf("the store has lost the state of schedule %s", l.name)
		}
	}
}

func (l *ledger) walk(ctx context.Context, from int) error {
	for l.position, l.data = from-1, nil; ; l.position++ {
		data, err := l.store.GetDecision(ctx, l.key(l.position+1))
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		l.data = data
	}
}

// decide proposes the state that follows the one last read. After any error but errLost, it may stand.
func (l *ledger) decide(ctx context.Context, next *state) error {
	proposed, err := encode(next)
	if err != nil {
		return err
	}
	key := l.key(l.position + 1)
	winner, err := l.store.PutOnce(ctx, key, proposed)
	if err != nil {
		return err
	}
	if err := l.readFloor(ctx); err != nil {
		return err
	}
	switch {
	case l.position+1 < l.floor:
		return errors.Join(errOvertaken, l.store.DeleteDecision(ctx, key))
	case !bytes.Equal(winner, proposed):
		return errLost
	}
	l.position, l.data = l.position+1, proposed
	return nil
}

// prune deletes old decisions, if there are enough.
func (l *ledger) prune(ctx context.Context) error {
	old, raised := l.floor, l.position-keptDecisions+1
	if l.position-old+1 < mostDecisions {
		return nil
	}
	if err := put(ctx, l.store, l.floors(), floorName(raised), raised); err != nil {
		return err
	}
	for position := old; position < raised; position++ {
		if err := l.store.DeleteDecision(ctx, l.key(position)); err != nil {
			return err
		}
	}
	return l.store.Delete(ctx, l.floors(), floorName(old))
}
