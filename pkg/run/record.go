package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// errPagesLost means that a record stands, but its body does not.
var errPagesLost = errors.New("the store has lost the body of a record")

// record is the shape of every stored value: a line of JSON with a small head,
// then a body that is decoded only by those who need it. A body that would make
// the record too large is a bundle of its own.
type record[Head any] struct {
	Format int          `json:"format"`
	Head   Head         `json:"head,omitzero"`
	Pages  *table.Chunk `json:"pages,omitempty"`

	body []byte
}

// headless is the head of a record that is all body.
type headless struct{}

// encodeHead returns a record with no body.
func encodeHead[Head any](head Head) []byte {
	return record[Head]{Format: plainFormat, Head: head}.line()
}

func (r record[Head]) line() []byte {
	line, err := json.Marshal(r)
	if err != nil {
		panic(err) // Heads hold only strings, numbers and times.
	}
	return append(line, '\n')
}

// encode returns a record, having stored its body if that is too large to go with it.
func encode[Head any](ctx context.Context, e *Engine, head Head, value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	format, body := packBody(text)
	r := record[Head]{Format: format, Head: head}
	if line := r.line(); len(line)+len(body) <= store.MaxRecordBytes {
		return append(line, body...), nil
	}
	r.Pages = &table.Chunk{Bundle: store.Bundle{Name: e.options.NewID()}, Size: len(body), Checksum: xxh3.Hash(body)}
	if err := e.storage(table.Sizing{}).WriteChunk(ctx, *r.Pages, body); err != nil {
		return nil, err
	}
	return r.line(), e.store.SyncBundle(ctx, r.Pages.Bundle)
}

func decode[Head any](data []byte) (record[Head], error) {
	var r record[Head]
	line, body, _ := bytes.Cut(data, []byte("\n"))
	err := json.Unmarshal(line, &r)
	if r.body = body; r.Format > newestFormat {
		return r, fmt.Errorf("a record has format %d, and this Runnel knows formats up to %d: upgrade Runnel", r.Format, newestFormat)
	}
	if err != nil {
		return r, fmt.Errorf("read a record: %w", err)
	}
	return r, nil
}

// load decodes the record's body.
func (r record[Head]) load(ctx context.Context, e *Engine, into any) (err error) {
	body := r.body
	if r.Pages != nil {
		body, err = e.storage(table.Sizing{}).ReadChunk(ctx, *r.Pages, nil)
	}
	if _, damaged := errors.AsType[*table.DamagedError](err); damaged {
		return fmt.Errorf("%w: bundle %s", errPagesLost, r.Pages.Bundle.Name)
	}
	if err == nil {
		body, err = unpackBody(r.Format, body)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// loadBody decodes a record that is all body.
func (e *Engine) loadBody(ctx context.Context, data []byte, into any) error {
	r, err := decode[headless](data)
	if err != nil {
		return err
	}
	return r.load(ctx, e, into)
}

// deletePages deletes the body of a record, if it is stored apart.
func (e *Engine) deletePages(ctx context.Context, data []byte) error {
	r, err := decode[json.RawMessage](data)
	if err != nil || r.Pages == nil {
		return err
	}
	return e.store.DeleteBundle(ctx, r.Pages.Bundle)
}

// decide proposes a value, and returns the record that stands.
func (e *Engine) decide(ctx context.Context, key string, value any) (winner []byte, won bool, err error) {
	proposed, err := encode(ctx, e, headless{}, value)
	if err != nil {
		return nil, false, err
	}
	if winner, err = e.store.PutOnce(ctx, key, proposed); err != nil {
		return nil, false, err
	}
	if bytes.Equal(winner, proposed) {
		return winner, true, nil
	}
	return winner, false, e.deletePages(ctx, proposed)
}

// decideOn proposes a value, and returns the one that stands.
func decideOn[T any](ctx context.Context, e *Engine, key string, proposed T) (standing T, won bool, err error) {
	winner, won, err := e.decide(ctx, key, proposed)
	if err == nil {
		err = e.loadBody(ctx, winner, &standing)
	}
	return standing, won, err
}

// decision returns the record that stands, or nil if there is none yet.
func (e *Engine) decision(ctx context.Context, key string) ([]byte, error) {
	data, err := e.store.GetDecision(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// series is the prefix of decisions that are made at positions 1, 2, 3 and so on.
type series string

func (s series) key(position int) string { return fmt.Sprintf("%s/%d", s, position) }

// last returns the last position decided, or 0. Its reads are logarithmic in the decisions made since this process last asked.
func (e *Engine) last(ctx context.Context, s series) (int, error) {
	known, _ := e.lasts.Get(s)
	base, decided, open := max(known-1, 0), 0, 0
	for open != decided+1 {
		probe := base + max(2*(decided-base), 1)
		if open > 0 {
			probe = (decided + open) / 2
		}
		data, err := e.decision(ctx, s.key(probe))
		if err != nil {
			return 0, err
		}
		if data != nil {
			decided = probe
		} else {
			open = probe
		}
	}
	if decided > 0 {
		e.lasts.Add(s, decided)
	}
	return decided, nil
}

// hashOf returns a hash of some texts that is safe in keys and file names.
func hashOf(texts ...string) string {
	hasher := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hasher, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(hasher.Sum(nil)[:16])
}

// listHeads reads a partition whose records have no body.
func listHeads[Head any](ctx context.Context, e *Engine, partition string) ([]Head, error) {
	records, err := e.store.List(ctx, partition, "", 0)
	heads := make([]Head, len(records))
	for i, stored := range records {
		r, err := decode[Head](stored.Value)
		if err != nil {
			return nil, err
		}
		heads[i] = r.Head
	}
	return heads, err
}
