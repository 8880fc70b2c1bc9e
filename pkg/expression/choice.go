package expression

import "github.com/runnel-etl/runnel/pkg/column"

// choice gives each row the value of one branch. A null condition takes the second.
type choice struct {
	condition node
	// branches holds the node for false, then the one for true.
	branches [2]node
	result   column.Type
}

func (c *choice) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(c.result)
	defer m.release(m.mark())
	truth, failed := c.condition.evaluate(m, rows)
	if failed != nil {
		return operand{}, failed
	}
	var values [2]operand
	for side, branch := range c.branches {
		if values[side], failed = branch.evaluate(m, m.where(truth, int64(side), rows)); failed != nil {
			return operand{}, failed
		}
	}
	return operand{Vector: out}, m.interleave(out, truth.Ints, values, rows)
}

// interleave gives each of rows the next value of the side, 0 or 1, that it names.
func (m *machine) interleave(out *column.Vector, sides []int64, values [2]operand, rows []int32) *failure {
	var next [2]int
	values = [2]operand{m.aligned(values[0], out.Type), m.aligned(values[1], out.Type)}
	plain := isPlain(values[0], out.Type) && isPlain(values[1], out.Type)
	for position, side := range sides {
		if plain {
			out.Ints = append(out.Ints, values[side].Ints[next[side]])
		} else if err := appendFrom(out, values[side], next[side]); err != nil {
			return failAt(int(rows[position]), err)
		}
		next[side]++
	}
	return nil
}

// aligned returns a decimal at t's scale if it can be had exactly, and anything else as it is.
func (m *machine) aligned(o operand, t column.Type) operand {
	if o.Wide() || o.Type.Scale >= t.Scale {
		return o
	}
	finer := m.vector(o.Type)
	finer.AppendRange(o.Vector, 0, o.Len())
	refine(finer, t.Scale)
	return operand{Vector: finer}
}

// isPlain reports whether an operand's Ints can be copied as they are into a vector of type t.
func isPlain(o operand, t column.Type) bool {
	return t.Kind != column.KindString && !o.Wide() && len(o.Nulls) == 0 && o.Type.Scale == t.Scale
}

func choosing(result, branch kind) signature {
	s := custom(func(s *site) node {
		return &choice{condition: s.arguments[0].node, branches: [2]node{s.arguments[2].node, s.arguments[1].node}, result: s.result}
	}, result, kindBool, branch, branch)
	s.nullable = func(arguments []term) bool { return anyNullable(arguments[1:]) }
	return s
}

func choices() []Function {
	iif := func(prefix string, k kind, first, second, result string) Function {
		f := define(prefix+".iif", "The second argument if the first is true, else the third. The other is not evaluated.", choosing(k, k))
		f.guards = true
		return f.example(prefix+".iif(1 < 2, "+first+", "+second+")", result)
	}
	return []Function{
		iif("int", kindInt, "1", "2", "1"),
		iif("float", kindFloat, "1.5", "2.5", "1.5"),
		iif("decimal2", kindDecimal, "decimal2(1.5)", "decimal2(2)", "1.5"),
		iif("string", kindString, "'a'", "'b'", `"a"`),
		iif("time", kindDatetime, "date('2024-03-01')", "time.Now()", "2024-03-01T00:00:00Z"),
	}
}
