package python

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/marshal"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/worker"
	"github.com/runnel-etl/runnel/pkg/script"
)

// inDependencyOrder puts each formula after those it reads, and otherwise keeps
// the script's order. It reports cycles.
func inDependencyOrder(reporter *script.Reporter, formulas []*formula) (ordered []*formula) {
	seen, done := make([]bool, len(formulas)), make([]bool, len(formulas))
	var path []string
	var visit func(*formula)
	visit = func(f *formula) {
		if seen[f.position] {
			return
		}
		seen[f.position], path = true, append(path, "p."+f.Name)
		for _, position := range node.Union(f.fields) {
			needed := formulas[position]
			if seen[position] && !done[position] {
				cycle := path[slices.Index(path, "p."+needed.Name):]
				reporter.Errorf(f.text.Span, "the fields form a cycle: %s needs %s", strings.Join(cycle, " needs "), cycle[0])
			}
			visit(needed)
		}
		done[f.position], path, ordered = true, path[:len(path)-1], append(ordered, f)
	}
	for _, f := range formulas {
		visit(f)
	}
	return ordered
}

// plan says who computes each field. In the worker, the columns of inputs and
// then those of computed take the slots from 0.
type plan struct {
	// inputs are the positions in r that Python needs.
	inputs []int
	// computed are the formulas that Python evaluates, in order.
	computed []*formula
	// copied are the formulas that only repeat a field of r, which Go does.
	copied []*formula
	// slots gives the slot of each of computed, by its position in p.
	slots map[int]int
	// prepare is the request that gives a worker the formulas.
	prepare []byte
}

func newPlan(input column.Schema, ordered []*formula) *plan {
	p, read := &plan{slots: map[int]int{}}, map[int]bool{}
	for _, f := range ordered {
		for _, position := range f.fields {
			read[position] = true
		}
	}
	for _, f := range ordered {
		// A float must still be checked for NaN.
		if f.bare && len(f.inputs) == 1 && input[f.inputs[0]].Type == f.Type && f.Type != column.Float && !read[f.position] {
			p.copied = append(p.copied, f)
		} else {
			p.computed, p.inputs = append(p.computed, f), append(p.inputs, f.inputs...)
		}
	}
	p.inputs = node.Union(p.inputs)
	for i, f := range p.computed {
		p.slots[f.position] = len(p.inputs) + i
	}
	p.prepare = p.appendResults(p.appendSteps(worker.NewRequest(nil, "prepare", 2)))
	return p
}

// appendSteps makes one step of each run of formulas on rows, so that a row's
// calls follow one another, and one of each formula on columns.
func (p *plan) appendSteps(request []byte) []byte {
	var steps [][]*formula
	for i, f := range p.computed {
		if i == 0 || f.whole || p.computed[i-1].whole {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], f)
	}
	request = marshal.AppendList(request, len(steps))
	for _, step := range steps {
		variables, reads := p.reads(step)
		var writes []int
		for _, f := range step {
			writes = append(writes, p.slots[f.position])
		}
		request = marshal.AppendString(marshal.AppendList(request, 4), stepSource(step, variables))
		request = marshal.AppendInts(marshal.AppendInts(marshal.AppendBool(request, step[0].whole), reads), writes)
	}
	return request
}

// reads returns the variables that a step needs from outside itself, and their slots.
func (p *plan) reads(step []*formula) (variables []string, slots []int) {
	var inputs, fields []int
	for _, f := range step {
		inputs, fields = append(inputs, f.inputs...), append(fields, f.fields...)
	}
	for _, position := range node.Union(inputs) {
		variables, slots = append(variables, inputVariable(position)), append(slots, slices.Index(p.inputs, position))
	}
	for _, position := range node.Union(fields) {
		if slot := p.slots[position]; slot < p.slots[step[0].position] {
			variables, slots = append(variables, fieldVariable(position)), append(slots, slot)
		}
	}
	return variables, slots
}

// stepSource writes a step's function. One on rows looks like this, without the reserved prefix:
//
//	def step(rows, p0s, p1s):
//	    for r2, r5 in rows:
//	        p0 = tax(r2, r5)
//	        p0s.append(p0)
//	        p1 = label(p0)
//	        p1s.append(p1)
func stepSource(step []*formula, variables []string) string {
	if step[0].whole {
		return fmt.Sprintf("def step(%s):\n return %s\n", strings.Join(variables, ", "), step[0].python)
	}
	if len(variables) == 0 {
		variables = []string{reserved + "row"}
	}
	var lists, body strings.Builder
	for _, f := range step {
		variable := fieldVariable(f.position)
		fmt.Fprintf(&lists, ", %ss", variable)
		fmt.Fprintf(&body, "  %[1]s = %[2]s\n  %[1]ss.append(%[1]s)\n", variable, f.python)
	}
	return fmt.Sprintf("def step(%[1]srows%[2]s):\n for %[3]s in %[1]srows:\n%[4]s", reserved, &lists, strings.Join(variables, ", "), &body)
}

// resultKinds tells the worker how to pack each kind of field.
var resultKinds = map[column.Kind]string{
	column.KindString: "text", column.KindDatetime: "text", column.KindBool: "bool",
	column.KindInt: "number", column.KindFloat: "number", column.KindDecimal: "decimal",
}

func (p *plan) appendResults(request []byte) []byte {
	request = marshal.AppendList(request, len(p.computed))
	for _, f := range p.computed {
		request = marshal.AppendInt(marshal.AppendList(request, 3), int64(p.slots[f.position]))
		request = marshal.AppendString(request, resultKinds[f.Type.Kind])
		request = appendStandIns(request, f.Type)
	}
	return request
}

// appendStandIns adds a list of what the worker packs in place of None: one value, or none if the type allows no null.
func appendStandIns(request []byte, t column.Type) []byte {
	if !t.Nullable {
		return marshal.AppendList(request, 0)
	}
	request = marshal.AppendList(request, 1)
	switch t.Kind {
	case column.KindString:
		return marshal.AppendString(request, "")
	case column.KindDatetime:
		return marshal.AppendString(request, time.UnixMilli(0).UTC().Format(timeTextOf(t).layout))
	case column.KindBool:
		return marshal.AppendBool(request, false)
	default:
		return marshal.AppendInt(request, 0)
	}
}

// sources is the fields of r that a formula depends on. It is a node.Reader.
type sources []int

func (s sources) Uses(int) []int { return s }

// sourcesOf follows a computed formula through the fields of p that it reads.
func (p *plan) sourcesOf(f *formula) sources {
	var inputs []int
	needed := map[int]bool{f.position: true}
	for _, each := range slices.Backward(p.computed) {
		if !needed[each.position] {
			continue
		}
		inputs = append(inputs, each.inputs...)
		for _, position := range each.fields {
			needed[position] = true
		}
	}
	return node.Union(inputs)
}
