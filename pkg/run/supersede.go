package run

import (
	"cmp"
	"context"
	"fmt"
)

func (v *view) checkEnded(log events) error {
	switch superseded := v.superseded(log); {
	case superseded != "":
		return fmt.Errorf("%w: %s, which is the one to re-run or resume", ErrConflict, superseded)
	case log.stop() == nil && log.end() == nil || v.publishing():
		return fmt.Errorf("%w: run %d is running; wait for it or stop it first", ErrConflict, v.number)
	}
	return nil
}

// startRerun starts the run that an event names, and closes the gates of the follow-ups that fall with this one.
func (v *view) startRerun(ctx context.Context, supersession *Event) (*view, error) {
	heir, err := v.engine.startHeir(ctx, supersession.RunID)
	if isForgotten(err) {
		return nil, cmp.Or(v.reinstate(ctx, supersession), err)
	}
	if err != nil || v.Root != "" {
		return heir, err
	}
	f, err := v.family(ctx)
	for i := 1; err == nil && i < len(f.members); i++ {
		member := f.members[i]
		err = member.record(ctx, func(log events) (*Event, error) {
			if log.supersession() != nil || member.Root != v.ID {
				return nil, nil
			}
			return &Event{Kind: EventSupersede, Actor: supersession.Actor, RunID: heir.ID, Reader: heir.number}, nil
		})
	}
	return heir, err
}

func (v *view) reinstate(ctx context.Context, supersession *Event) error {
	return v.record(ctx, func(log events) (*Event, error) {
		if log.supersession() != supersession {
			return nil, nil
		}
		return &Event{Kind: EventReinstate}, nil
	})
}

func (log events) supersession() *Event { return log.inForce(EventSupersede, EventReinstate) }

// successor returns the number of the run that supersedes this one, or 0 if none has one.
func (log events) successor() int {
	event := log.supersession()
	if event == nil {
		return 0
	}
	if pin, _ := log.find(func(e *Event) bool { return e.Kind == EventPin && e.ReaderID == event.RunID }); pin != nil {
		return pin.Reader
	}
	return event.Reader
}

// superseded returns why a superseded run's gates are closed, or "".
func (v *view) superseded(log events) string {
	if log.supersession() == nil {
		return ""
	}
	if number := log.successor(); number > 0 {
		return fmt.Sprintf("run %d was superseded by run %d", v.number, number)
	}
	return fmt.Sprintf("run %d was superseded by a re-run", v.number)
}
