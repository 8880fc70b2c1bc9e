package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// The audit trail has a partition per day, and names that sort newest first.
// One index lists the days that have entries, and one per keyspace those that have its entries.
const (
	auditPartition = "audit/"
	auditDays      = "audit/days/"
	auditPage      = 200
)

// bookkeeping is the events that nobody asked for. Every other kind is audited.
var bookkeeping = []EventKind{EventEnd, EventPublish, EventPin, EventUnpin}

// AuditEntry says who did what. No operation changes or deletes one.
type AuditEntry struct {
	// ID is set in a listing. Pass the last one as AuditQuery.Before for the next page.
	ID string    `json:"id,omitempty"`
	At time.Time `json:"at"`
	// Action is a verb, such as "start", "approve" or "drop".
	Action string `json:"action"`
	Actor
	Keyspace string `json:"keyspace,omitempty"`
	Run      int    `json:"run,omitempty"`
	// RunID tells apart runs that had the same number before and after a drop.
	RunID  string `json:"run_id,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// AuditQuery selects a page of the audit trail. The zero value selects all of it.
type AuditQuery struct {
	Keyspace string
	// Before is the ID of an entry. Only older ones are returned.
	Before string
	Limit  int
}

// Audit adds an entry to the store's audit trail, less the credentials in any URL.
// A zero At means now. Repeating an entry with the same At adds nothing.
func (e *Engine) Audit(ctx context.Context, entry AuditEntry) error {
	if entry.At.IsZero() {
		entry.At = now()
	}
	entry.ID, entry.At, entry.Keyspace = "", entry.At.UTC(), strings.ToLower(entry.Keyspace)
	for _, text := range []*string{&entry.User, &entry.Comment, &entry.Detail} {
		*text = storable(*text)
	}
	data, err := encode(ctx, e, headless{}, entry)
	if err != nil {
		return err
	}
	const daySeconds = 24 * 60 * 60
	day := fmt.Sprintf("%06d", 999_999-entry.At.Unix()/daySeconds)
	name := fmt.Sprintf("%019d-%s", math.MaxInt64-entry.At.UnixNano(), hashOf(fmt.Sprint(entry))[:12])
	for _, scope := range slices.Compact([]string{"", entry.Keyspace}) {
		if err := e.store.Put(ctx, auditDays+scope, day, encodeHead(headless{})); err != nil {
			return err
		}
	}
	return e.store.Put(ctx, auditPartition+day, name, data)
}

// AuditTrail returns entries, newest first. It reads only the days that it returns entries of.
func (e *Engine) AuditTrail(ctx context.Context, query AuditQuery) ([]AuditEntry, error) {
	query.Keyspace = strings.ToLower(query.Keyspace)
	firstDay, after, _ := strings.Cut(query.Before, "-")
	days, err := e.store.List(ctx, auditDays+query.Keyspace, "", 0)
	if err != nil {
		return nil, err
	}
	entries := []AuditEntry{}
	for _, day := range days {
		if day.Name < firstDay {
			continue
		}
		if day.Name != firstDay {
			after = ""
		}
		if entries, err = e.readAuditDay(ctx, entries, query, day.Name, after); err != nil || query.filledBy(entries) {
			break
		}
	}
	return entries, err
}

func (q AuditQuery) filledBy(entries []AuditEntry) bool {
	return q.Limit > 0 && len(entries) >= q.Limit
}

func (e *Engine) readAuditDay(ctx context.Context, entries []AuditEntry, query AuditQuery, day, after string) ([]AuditEntry, error) {
	for {
		records, err := e.store.List(ctx, auditPartition+day, after, auditPage)
		if err != nil {
			return nil, err
		}
		for _, stored := range records {
			var entry AuditEntry
			if err := e.loadBody(ctx, stored.Value, &entry); err != nil {
				return nil, err
			}
			if entry.ID, after = day+"-"+stored.Name, stored.Name; query.Keyspace == "" || entry.Keyspace == query.Keyspace {
				entries = append(entries, entry)
			}
			if query.filledBy(entries) {
				return entries, nil
			}
		}
		if len(records) < auditPage {
			return entries, nil
		}
	}
}

// auditEvent copies an event of the run to the trail.
func (v *view) auditEvent(ctx context.Context, event *Event) error {
	if slices.Contains(bookkeeping, event.Kind) {
		return nil
	}
	entry := AuditEntry{
		At: event.At, Action: string(event.Kind), Actor: event.Actor,
		Keyspace: v.Keyspace.Name, Run: v.number, RunID: v.ID, Detail: cmp.Or(event.Gate, event.Node),
	}
	switch event.Kind {
	case EventStart:
		entry.Detail = v.Script
	case EventImport:
		entry.Detail = "was " + v.Origin.String()
	}
	return v.engine.Audit(ctx, entry)
}

// audit is auditEvent for an event that stands, and whose operation must therefore go on.
func (v *view) audit(ctx context.Context, event *Event) {
	if err := v.auditEvent(ctx, event); err != nil {
		v.logger.Warn().Err(err).Msgf("the audit trail lacks a %s until the run is wound up or collected", event.Kind)
	}
}

// completeAudit copies all the run's events, in case a process died between logging one and auditing it.
func (v *view) completeAudit(ctx context.Context) (err error) {
	if v.Origin == nil {
		err = v.auditEvent(ctx, v.startEvent())
	}
	for _, event := range v.events().local() {
		err = cmp.Or(err, v.auditEvent(ctx, event))
	}
	return err
}
