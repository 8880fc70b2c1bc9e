package query

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
)

// code is one version of a query.
type code struct {
	Format int `json:"format"`
	Number int `json:"number"`
	// Source is a script with just this query.
	Source *script.Source `json:"source"`
	// Fields is the reply as it was published. Callers rely on it, so new data may not change it.
	Fields column.Schema `json:"fields"`
	// Implied is what stood in for w.fields then, so that a column which a dataset gains is never served unasked.
	Implied []node.ImpliedField `json:"implied,omitempty"`

	declared
	needs
}

func (c *code) name() string { return c.entry.Name.Value }

func codeKey(name string, number int) string { return fmt.Sprintf("query/%s/code/%d", name, number) }

// parse fills in what is not stored.
func (s *Service) parse(c *code) error {
	loaded, diagnostics := script.Load(c.Source)
	if err := diagnostics.Err(); err != nil {
		return err
	}
	c.declared = declared{script: loaded, entry: loaded.Queries[0], registry: s.options.Registry}
	c.needs = c.findNeeds()
	return nil
}

func (s *Service) loadCode(ctx context.Context, name string, number int) (*code, error) {
	c := &code{}
	if found, err := s.read(ctx, codeKey(name, number), c); err != nil {
		return nil, err
	} else if !found {
		return nil, failf(ErrRefused, "the query %q has no code version %d", name, number)
	}
	return c, s.parse(c)
}

// storeCode gives the code the first number after some that is free, or that already holds the same.
func (s *Service) storeCode(ctx context.Context, c *code, after int) error {
	for c.Number = after + 1; ; c.Number++ {
		data, err := json.Marshal(c)
		if err != nil {
			return err
		}
		if len(data) > store.MaxRecordBytes {
			return failf(ErrRefused, "the query %q and its fields take %d bytes, and the limit is %d", c.name(), len(data), store.MaxRecordBytes)
		}
		if winner, err := s.options.Store.PutOnce(ctx, codeKey(c.name(), c.Number), data); err != nil || bytes.Equal(winner, data) {
			return err
		}
	}
}

func (c *code) equal(other *code) bool {
	own, _ := json.Marshal([]any{c.Source, c.Fields, c.Implied}) // Storing reports what cannot be encoded.
	others, _ := json.Marshal([]any{other.Source, other.Fields, other.Implied})
	return bytes.Equal(own, others)
}

// compileFor refuses data for which the code has a mistake, or would break its word to callers.
func (c *code) compileFor(shapes map[string]*shape, data Data) (*plan, error) {
	compiled, diagnostics := c.compile(shapes, c.Implied)
	var faults []string
	for _, each := range diagnostics {
		faults = append(faults, strings.TrimPrefix(each.Message, prefixFor(c.name())))
	}
	for i := 0; compiled != nil && i < len(c.Fields); i++ {
		field, schema := c.Fields[i], compiled.writer.Schema
		if place := schema.Index(field.Name); place < 0 {
			faults = append(faults, fmt.Sprintf("the reply would lose its field %q", field.Name))
		} else if got := schema[place].Type; got != field.Type && got != field.Type.NotNull() {
			faults = append(faults, fmt.Sprintf("the reply's field %q would be %s, and no longer %s", field.Name, got, field.Type))
		}
	}
	if len(faults) > 0 {
		return nil, failf(errUnfit, "code version %d does not fit the data %s: %s", c.Number, data, strings.Join(faults, "; "))
	}
	return compiled, nil
}
