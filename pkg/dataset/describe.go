package dataset

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Revision is a version as the catalogue shows it to people.
type Revision struct {
	Dataset   string    `json:"dataset"`
	Version   int       `json:"version"`
	At        time.Time `json:"at"`
	Operation Operation `json:"operation"`
	Period    string    `json:"period,omitempty"`
	Restores  int       `json:"restores,omitempty" doc:"The version that a rollback went back to."`
	Writer    Writer    `json:"writer"`
	Rows      int64     `json:"rows"`
	Bytes     int64     `json:"bytes" doc:"As stored, with the indexes."`
	Parts     int       `json:"parts"`
	Added     int64     `json:"added" doc:"The rows that it appended, or put in place of others."`
	Collected bool      `json:"collected" doc:"It can no longer be read or rolled back to."`
}

// Revision describes a version that has not been collected.
func (v *Version) Revision() Revision {
	r := Revision{
		Dataset: v.Dataset, Version: v.Number, At: v.At, Operation: v.Operation, Period: v.Period, Restores: v.Restores,
		Writer: v.Writer, Rows: v.Rows, Bytes: v.Bytes, Parts: v.Parts.Count(),
	}
	if v.Added != nil && v.Operation != Compact {
		r.Added = v.Added.Rows
	}
	return r
}

// Portrait is all that the catalogue shows of one version.
type Portrait struct {
	Revision
	Columns column.Schema     `json:"columns"`
	Indexes map[string]string `json:"indexes" doc:"The key of each, by name."`
	Periods []PeriodSize      `json:"periods" doc:"The rows that were written for a period, by its name."`
	Cursors []CursorPosition  `json:"cursors" doc:"How far each incremental source has been taken in."`
}

// PeriodSize is how much a version has of one period.
type PeriodSize struct {
	Period string `json:"period"`
	Rows   int64  `json:"rows"`
	Parts  int    `json:"parts"`
}

// CursorPosition is a Cursor whose position is text.
type CursorPosition struct {
	Source   string `json:"source"`
	Name     string `json:"name"`
	Position string `json:"position"`
}

// Portrait describes a version or, for 0, the latest.
func (c *Catalog) Portrait(ctx context.Context, name string, number int) (*Portrait, error) {
	v, err := c.Version(ctx, name, number)
	if err != nil {
		return nil, err
	}
	revisions, err := c.revisions(ctx, name, []*Version{v})
	if err != nil {
		return nil, err
	}
	p := &Portrait{Revision: revisions[0], Columns: v.Schema, Indexes: map[string]string{}, Periods: []PeriodSize{}, Cursors: []CursorPosition{}}
	for _, index := range v.Indexes {
		p.Indexes[index.Name] = describeKey(index.Key, v.Schema)
	}
	for _, cursor := range v.Cursors {
		p.Cursors = append(p.Cursors, CursorPosition{cursor.Source, cursor.Name, string(cursor.Position)})
	}
	parts, err := c.Parts(ctx, v)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(parts, func(a, b *Version) int { return strings.Compare(a.Period, b.Period) })
	for _, part := range slices.DeleteFunc(parts, func(part *Version) bool { return part.Period == "" }) {
		if len(p.Periods) == 0 || p.Periods[len(p.Periods)-1].Period != part.Period {
			p.Periods = append(p.Periods, PeriodSize{Period: part.Period})
		}
		last := &p.Periods[len(p.Periods)-1]
		last.Rows, last.Parts = last.Rows+part.Added.Rows, last.Parts+1
	}
	return p, nil
}

// describeKey spells a key as a script does.
func describeKey(key column.Key, schema column.Schema) string {
	texts := make([]string, len(key))
	for i, component := range key {
		var modifiers []string
		if component.Descending {
			modifiers = append(modifiers, "desc")
		}
		if component.IgnoreCase {
			modifiers = append(modifiers, "ignore_case")
		}
		if component.Length > 0 {
			modifiers = append(modifiers, strconv.Itoa(component.Length))
		}
		if texts[i] = schema[component.Column].Name; modifiers != nil {
			texts[i] += "(" + strings.Join(modifiers, ",") + ")"
		}
	}
	return strings.Join(texts, ", ")
}

// Revisions describes up to limit versions, newest first, of those numbered below
// before. Either may be 0 for no bound. A dropped dataset has its history too.
func (c *Catalog) Revisions(ctx context.Context, name string, before, limit int) ([]Revision, error) {
	head, err := c.everWritten(ctx, name)
	if err != nil {
		return nil, err
	}
	newest := head.Number
	if before > 0 {
		newest = min(newest, before-1)
	}
	var numbers []int
	for number := newest; number > 0 && (limit <= 0 || len(numbers) < limit); number-- {
		numbers = append(numbers, number)
	}
	versions, err := c.versionsAt(ctx, name, numbers)
	if err != nil {
		return nil, err
	}
	return c.revisions(ctx, name, versions)
}

// everWritten is Latest, except that it also returns a drop.
func (c *Catalog) everWritten(ctx context.Context, name string) (*Version, error) {
	if CheckName(name) == nil {
		if head, err := c.Head(ctx, name); err != nil || head.Number > 0 {
			return head, err
		}
	}
	return c.Latest(ctx, name)
}

func (c *Catalog) revisions(ctx context.Context, name string, versions []*Version) ([]Revision, error) {
	oldest, err := c.OldestKept(ctx, name)
	if err != nil {
		return nil, err
	}
	revisions := make([]Revision, len(versions))
	return revisions, sideBySide(len(versions), func(i int) (err error) {
		if revisions[i] = versions[i].Revision(); versions[i].Number < oldest {
			var witness string
			witness, err = c.findHold(ctx, name, versions[i].Number)
			revisions[i].Collected = witness == ""
		}
		return err
	})
}

// List describes the latest version of each dataset, by name.
func (c *Catalog) List(ctx context.Context) ([]Revision, error) {
	names, err := c.names(ctx)
	if err != nil {
		return nil, err
	}
	latest := []Revision{}
	for _, name := range names {
		head, err := c.Head(ctx, name)
		if err != nil {
			return nil, err
		}
		if head.Exists() {
			latest = append(latest, head.Revision())
		}
	}
	return latest, nil
}
