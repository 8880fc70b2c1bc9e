package query

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// noMatch stands for the missing half of a pair.
const noMatch = -1

// stage takes some rows, lent, and passes on what it makes of them.
type stage func(batches) error

// join is the stage that adds a source's matching rows to the rows so far, in their order.
type join struct {
	seeker
	bounds    *bounds
	parts     []table.Chunks
	condition *expression.Evaluator
	next      stage

	// found holds matches that are not yet passed on, and origins the row that each matches.
	found   *column.Batch
	origins []int32
	// room is how many matches to gather. It starts low where a limit may soon be reached.
	room int
	// settled is the first row that has neither matched nor been passed over.
	settled int32
	// lefts and rights are the pairs to pass on.
	lefts, rights      []int32
	candidates, joined batches
}

func (x *execution) newJoin(input int, next stage) *join {
	p := x.plan
	s := p.sources[input-rowsInput]
	j := &join{
		seeker: seeker{x: x, source: s, encoder: s.key.NewEncoder()}, bounds: newBounds(s, p.inputs[:input]), next: next,
		found: column.NewBatch(s.schema, s.read), joined: p.newBatches(input + 1),
	}
	if s.condition != nil {
		j.condition, j.candidates = s.condition.NewEvaluator(), append(p.newBatches(input), j.found)
	}
	return j
}

func (j *join) add(inputs batches) error {
	if err := j.bounds.evaluate(inputs); err != nil {
		return err
	}
	j.found.Reset()
	j.origins, j.settled = j.origins[:0], 0
	width := inputs.widestRow()
	for row := range inputs.rows() {
		if !j.bounds.of(row, &j.keys) {
			continue
		}
		err := j.scan(j.parts, func(rows *block, start, end int) error { return j.take(inputs, int32(row), width, rows, start, end) })
		if err != nil {
			return err
		}
	}
	return j.flush(inputs, int32(inputs.rows()))
}

// take adds some matches of one row.
func (j *join) take(inputs batches, row int32, width int, rows *block, start, end int) error {
	for start < end {
		room := min(j.room, column.RowsPerBatch(width+rows.widestRow))
		count := max(min(end-start, room-j.found.Rows), 0)
		if err := j.x.spend(count); err != nil {
			return err
		}
		j.found.AppendRange(rows.Batch, start, start+count)
		for range count {
			j.origins = append(j.origins, row)
		}
		if start += count; j.found.Rows >= room {
			j.room = min(2*j.room, column.BatchRows)
			if err := j.flush(inputs, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush passes on the matches so far. The rows before complete will have no more.
func (j *join) flush(inputs batches, complete int32) error {
	j.lefts, j.rights = j.lefts[:0], j.rights[:0]
	if err := j.pairMatches(inputs); err != nil {
		return err
	}
	j.passOver(complete)
	j.joined.gather(inputs, j.lefts)
	j.gatherRights(j.joined[len(inputs)])
	j.found.Reset()
	if j.origins = j.origins[:0]; len(j.lefts) == 0 {
		return nil
	}
	return j.next(j.joined)
}

func (j *join) pairMatches(inputs batches) error {
	if j.condition == nil || len(j.origins) == 0 {
		for match := range j.origins {
			j.pair(int32(match))
		}
		return nil
	}
	j.candidates.gather(inputs, j.origins)
	kept, err := j.condition.Select(len(j.origins), j.candidates...)
	if err != nil {
		own := expression.Input{Alias: j.x.plan.inputs[len(inputs)].Alias, Schema: j.source.schema}
		return onRow(node.Explain(err, "filter", j.source.condition, append(slices.Clip(j.bounds.inputs), own), j.candidates...))
	}
	for _, match := range kept {
		j.pair(match)
	}
	return nil
}

func (j *join) pair(match int32) {
	row := j.origins[match]
	first := row >= j.settled
	j.passOver(row)
	j.settled = row + 1
	if joinType := j.source.joinType; !j.source.sifts() || joinType == semiJoin && first {
		j.lefts, j.rights = append(j.lefts, row), append(j.rights, match)
	}
}

// passOver settles the rows before one as having no match.
func (j *join) passOver(row int32) {
	if joinType := j.source.joinType; joinType != leftJoin && joinType != antiJoin {
		return
	}
	for ; j.settled < row; j.settled++ {
		j.lefts, j.rights = append(j.lefts, j.settled), append(j.rights, noMatch)
	}
}

func (j *join) gatherRights(into *column.Batch) {
	into.Rows = len(j.rights)
	for position, v := range into.Columns {
		switch {
		case v == nil:
		case position < len(j.source.schema):
			v.GatherOrNull(j.found.Columns[position], j.rights)
		default: // The field "matched".
			v.Reset(column.Bool)
			for _, match := range j.rights {
				v.AppendBool(match != noMatch)
			}
		}
	}
}
