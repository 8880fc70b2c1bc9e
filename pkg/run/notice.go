package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
)

const (
	// outboxPartition lists the ends of runs that somebody may not have been told of.
	outboxPartition = store.WorkList + "outbox"

	// A claim outlasts its send, so that only a dead or frozen sender's notice is sent twice.
	sendTimeout = 20 * time.Second
	claimLength = 30 * time.Second
	// After a failure the pause doubles from one second, and about a day of tries is made.
	longestSendPause = 30 * time.Minute
	maxSendTries     = 60
)

// ErrUndeliverable marks a failure to send that another try would not mend.
var ErrUndeliverable = errors.New("refused for good")

// Notice tells one recipient how a run ended.
type Notice struct {
	// Key is the same for every try at this notice, and for no other.
	Key      string
	To       script.Recipient
	Occasion script.Occasion
	// Run is as of that end.
	Run *Status
}

// Sender delivers a notice. Its error is stored, so it must hold no secret.
type Sender func(context.Context, Notice) error

// NoticeState is how far a notice has come.
type NoticeState string

// The states of a notice.
const (
	NoticePending       NoticeState = "pending"
	NoticeSent          NoticeState = "sent"
	NoticeUndeliverable NoticeState = "undeliverable"
)

// NoticeStatus is what has become of a notice.
type NoticeStatus struct {
	To       string          `json:"to"`
	Occasion script.Occasion `json:"occasion"`
	State    NoticeState     `json:"state"`
	Tries    int             `json:"tries"`
	// Failure is why the last try failed.
	Failure string `json:"failure,omitempty"`
}

// delivery is a link in a notice's chain of decisions: a claim, or what came of one.
type delivery struct {
	State NoticeState `json:"state"`
	Tries int         `json:"tries"`
	// Due is when a pending notice may next be claimed.
	Due     time.Time `json:"due,omitzero"`
	Failure string    `json:"failure,omitempty"`
	// Claim is unique, so that two claims of the same instant cannot both win.
	Claim string `json:"claim"`
	// Sender is the process that is sending it, if one is.
	Sender *process `json:"sender,omitempty"`
}

func (d delivery) isDue() bool {
	return d.State == NoticePending && (!time.Now().Before(d.Due) || d.Sender != nil && d.Sender.isGone())
}

// envelope is an entry of the outbox. It is written before the end that it is
// for, so another event may have taken the position.
type envelope struct {
	RunID    string   `json:"run_id"`
	Keyspace keyspace `json:"keyspace"`
	Position int      `json:"position"`
}

func (l envelope) name() string { return fmt.Sprintf("%s/%d", l.RunID, l.Position) }

var occasions = map[State]script.Occasion{Failed: script.OnFailure, Waiting: script.OnWaiting, Succeeded: script.OnSuccess}

// letter is a notice that an end calls for.
type letter struct {
	Notice
	tries *chain[delivery]
}

// letters returns the notices that an event calls for, at a position of the log counted from 1.
func (v *view) letters(event *Event, position int) (letters []letter) {
	for i, recipient := range v.Recipients {
		if occasion := occasions[event.State]; event.Kind == EventEnd && slices.Contains(recipient.On, occasion) {
			key := fmt.Sprintf("%s-%d-%s-%d", v.ID, position, occasion, i)
			tries := newChain(v.engine, "notice/"+key, func(d *delivery) bool { return d.State != NoticePending })
			letters = append(letters, letter{Notice{Key: key, To: recipient, Occasion: occasion}, tries})
		}
	}
	return letters
}

func (v *view) allLetters() (letters []letter) {
	for i, event := range v.events() {
		letters = append(letters, v.letters(event, i+1)...)
	}
	return letters
}

// post makes sure that an event which is about to be proposed cannot stand without its notices being sent.
func (v *view) post(ctx context.Context, event *Event, position int) error {
	if len(v.letters(event, position)) == 0 {
		return nil
	}
	entry := envelope{RunID: v.ID, Keyspace: v.Keyspace, Position: position}
	return v.engine.store.Put(ctx, outboxPartition, entry.name(), encodeHead(entry))
}

func (e *Engine) outbox(ctx context.Context) ([]envelope, error) {
	return listHeads[envelope](ctx, e, outboxPartition)
}

// SendNotices makes one try at each notice in the store that is due. Anyone may call it at any time.
// It gives up on a store that is away, so that it never keeps a process from exiting.
func (e *Engine) SendNotices(ctx context.Context, send Sender) error {
	listing, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	entries, err := e.outbox(listing)
	if err != nil {
		return err
	}
	return sideBySide(e, entries, func(entry envelope) error {
		ctx, cancel := context.WithTimeout(ctx, claimLength)
		defer cancel()
		if done, err := e.sendAll(ctx, entry, send); !done {
			return err
		}
		return e.store.Delete(ctx, outboxPartition, entry.name())
	})
}

// sendAll reports whether the entry has no pending notice left.
func (e *Engine) sendAll(ctx context.Context, entry envelope, send Sender) (done bool, err error) {
	v, err := e.open(ctx, entry.RunID)
	if errors.Is(err, ErrNotFound) {
		return e.isGone(ctx, entry.Keyspace, entry.RunID), nil
	}
	if err != nil || len(v.events()) < entry.Position {
		return false, err
	}
	log := v.events()[:entry.Position]
	letters := v.letters(log[len(log)-1], len(log))
	err = sideBySide(e, letters, func(l letter) error { return v.try(ctx, l, log, send) })
	return err == nil && !slices.ContainsFunc(letters, func(l letter) bool { return l.latest().State == NoticePending }), err
}

func (l letter) latest() delivery {
	if latest, _ := l.tries.snapshot().latest(); latest != nil {
		return *latest
	}
	return delivery{State: NoticePending}
}

// try claims a notice that is due, sends it and records the result.
func (v *view) try(ctx context.Context, l letter, log events, send Sender) (err error) {
	err = l.tries.refresh(ctx)
	next := l.latest()
	if err != nil || !next.isDue() {
		return err
	}
	if l.Run, err = v.status(ctx); err != nil {
		return err
	}
	l.Run.Summary = summarize(v.header, v.number, log)
	next.Tries, next.Due = next.Tries+1, now().Add(claimLength)
	next.Claim, next.Sender = v.engine.options.NewID(), new(thisProcess())
	if won, err := l.tries.extend(ctx, l.tries.snapshot(), &next); !won {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if next.conclude(send(sending, l.Notice)); next.Failure != "" {
		v.logger.Warn().Str("to", l.recipient()).Str("failure", next.Failure).Msgf("a notice is %s", next.State)
	}
	lingering, stop := outlive(ctx)
	defer stop()
	_, err = l.tries.extend(lingering, l.tries.snapshot(), &next)
	return err
}

func (d *delivery) conclude(err error) {
	d.Due, d.Sender = time.Time{}, nil
	switch {
	case err == nil:
		d.State, d.Failure = NoticeSent, ""
	case errors.Is(err, ErrUndeliverable) || d.Tries >= maxSendTries:
		d.State, d.Failure = NoticeUndeliverable, storable(err.Error())
	default:
		d.Due, d.Failure = now().Add(min(time.Second<<min(d.Tries-1, 20), longestSendPause)), storable(err.Error())
	}
}

func (l letter) recipient() string {
	if l.To.Webhook != "" {
		return "webhook " + l.To.Webhook
	}
	return l.To.Email
}

func (v *view) addNotices(ctx context.Context, status *Status) error {
	for _, l := range v.allLetters() {
		if err := l.tries.refresh(ctx); err != nil {
			return err
		}
		latest := l.latest()
		status.Notices = append(status.Notices, NoticeStatus{
			To: l.recipient(), Occasion: l.Occasion, State: latest.State, Tries: latest.Tries, Failure: latest.Failure,
		})
	}
	return nil
}

func (v *view) eraseNotices(ctx context.Context) error {
	return sideBySide(v.engine, v.allLetters(), func(l letter) error {
		if err := l.tries.refresh(ctx); err != nil {
			return err
		}
		return l.tries.erase(ctx)
	})
}
