package node

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/script"
)

// CheckSettings is one of a node's checks. It has exactly one of the keys from assert on.
type CheckSettings struct {
	Span    script.Span
	Name    script.Text     `key:"name" doc:"What reports call the check; by default its own text."`
	Else    string          `key:"else" choices:"warn,fail,approve" default:"fail" doc:"What follows if it does not pass."`
	Assert  script.Text     `key:"assert" holds:"expression" short:"true" doc:"A condition on each row, or on aggregates of this and other tables."`
	Rows    *RowsSettings   `key:"rows" doc:"The range of the number of rows."`
	NotNull []script.Text   `key:"not_null" holds:"column" single:"true" min:"1" doc:"Columns that may hold no null."`
	Unique  []script.Text   `key:"unique" holds:"column" single:"true" min:"1" doc:"A key that no two rows may share."`
	Change  *ChangeSettings `key:"change" doc:"How far a figure may be from that of the last good run."`
}

// RowsSettings bounds a table's number of rows.
type RowsSettings struct {
	Span script.Span
	Min  *int64 `key:"min" min:"0" doc:"The fewest rows."`
	Max  *int64 `key:"max" min:"0" doc:"The most rows."`
}

// compileChecks returns nil for a node without checks. The kind must have been built.
func (b *Builder) compileChecks() *checks {
	if b.Node.Checks == nil {
		return nil
	}
	var settings struct {
		Checks []CheckSettings `key:"checks" single:"true"`
	}
	wrapped := script.Map[*script.Value]{{Name: script.Text{Value: "checks", Span: b.Node.Checks.Span}, Value: b.Node.Checks}}
	script.Decode(&script.Value{Kind: script.Object, Members: wrapped}, &settings, b.Reporter)
	c := &checks{survey: b.newSurvey(checkStage), first: !b.Node.Table.Present()}
	if c.first {
		c.survey.addMainInput(b, "r", "w")
	} else {
		c.survey.addOwnTables(b)
	}
	if c.survey.addReferences(b); len(settings.Checks) == 0 || !known(c.survey.scope) {
		return nil
	}
	if c.survey.subject == nil {
		b.Errorf(b.Node.Checks.Span, "the node neither writes nor reads a table, so there is nothing to check")
		return nil
	}
	for i := range settings.Checks {
		c.add(b, &settings.Checks[i])
	}
	if slices.ContainsFunc(c.list, func(one *check) bool { return one.keepsRows }) {
		c.failing = failingSchema(c.survey.subject.schema)
		b.DeclareSide(FailingSide, c.failing)
	}
	return c
}

func (c *checks) add(b *Builder, settings *CheckSettings) {
	var made []*check
	if settings.Assert.Present() {
		made = append(made, c.assertCheck(b, settings))
	}
	if settings.Rows != nil {
		made = append(made, rowsCheck(b, settings.Rows))
	}
	if settings.NotNull != nil {
		made = append(made, c.notNullCheck(b, settings))
	}
	if settings.Unique != nil {
		made = append(made, c.uniqueCheck(b, settings.Unique))
	}
	if settings.Change != nil {
		made = append(made, c.changeCheck(b, settings.Change))
	}
	if len(made) != 1 {
		b.Errorf(settings.Span, "a check has exactly one of assert, rows, not_null, unique and change")
		return
	}
	one := made[0]
	one.name, one.action = cmp.Or(settings.Name.Value, one.name), CheckAction(settings.Else)
	if slices.ContainsFunc(c.list, func(other *check) bool { return other.name == one.name }) {
		b.Errorf(settings.Span, "two checks are named %q", one.name).Hint = `give one of them another "name"`
	}
	c.list = append(c.list, one)
	b.compiled.Guards = b.compiled.Guards || one.action != CheckWarns
}

func rowsCheck(b *Builder, settings *RowsSettings) *check {
	least, most := *cmp.Or(settings.Min, new(int64(0))), *cmp.Or(settings.Max, new(int64(math.MaxInt64)))
	wanted := fmt.Sprintf("from %d to %d", least, most)
	switch {
	case settings.Min == nil && settings.Max == nil:
		b.Errorf(settings.Span, `"rows" needs a min, a max or both`)
	case least > most:
		b.Errorf(settings.Span, "the min is more than the max, so no table could pass")
	case settings.Max == nil:
		wanted = fmt.Sprintf("at least %d", least)
	case settings.Min == nil:
		wanted = fmt.Sprintf("at most %d", most)
	}
	return &check{name: "rows " + wanted, judge: func(j *judging, result *CheckResult) error {
		rows := j.subject.Rows()
		result.Passed, result.Message = least <= rows && rows <= most, fmt.Sprintf("the number of rows is %d", rows)
		return nil
	}}
}

func (c *checks) assertCheck(b *Builder, settings *CheckSettings) *check {
	one := &check{name: strings.TrimSpace(settings.Assert.Value)}
	m := c.survey.compile(b, settings.Assert, column.Bool)
	switch {
	case m == nil:
	case len(m.rowTables) == 0:
		one.judge = func(j *judging, result *CheckResult) (err error) {
			if result.Passed, result.Message, err = m.holds(j.findings); err != nil {
				result.unworkable(err)
			}
			return nil
		}
	case len(m.figures) > 0:
		b.Errorf(settings.Assert.Span, "a check is about each row or about aggregates, and this has both").Hint =
			"put every field inside an aggregate, such as min or max"
	case len(m.rowTables) > 1 || m.rowTables[0] != c.survey.subject:
		b.Errorf(settings.Assert.Span, "a check on each row can see only the table %q", c.survey.subject.name).Hint =
			"use another table inside an aggregate, or join it first with a lookup"
	default:
		c.addRowTest(one, "do not meet it", conditionTest(m.outer, c.survey))
	}
	return one
}

func (c *checks) notNullCheck(b *Builder, settings *CheckSettings) *check {
	schema := c.survey.subject.schema
	var columns []int
	for _, name := range settings.NotNull {
		position := b.Column(name, schema)
		if position < 0 {
			continue
		}
		if t := schema[position].Type; !b.Node.Short && t.Valid() && !t.Nullable {
			b.Warnf(name.Span, "the field %q is %s and so is never null", name.Value, t).Hint =
				"a blank cell took the column's default; assert that the value is not that default"
		}
		columns = append(columns, position)
	}
	one := &check{name: "not_null(" + joinTexts(settings.NotNull) + ")"}
	c.addRowTest(one, "have a null", nullTest(columns))
	return one
}

func joinTexts(texts []script.Text) string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = text.Value
	}
	return strings.Join(values, ", ")
}
