package expression

import "github.com/runnel-etl/runnel/pkg/column"

// null is the literal null, once it has a type.
type null struct{ result column.Type }

func (n *null) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(n.result)
	for range rows {
		out.AppendNull()
	}
	return operand{Vector: out}, nil
}

// nullFor returns a null that suits a kind of parameter.
func nullFor(parameter kind) term {
	k, general := map[kind]kind{asFloat: kindFloat, asDecimal: kindDecimal, anyValue: kindString}[parameter]
	if !general {
		k = parameter
	}
	t := term{kind: k, nullable: true}
	t.node = &null{t.columnType()}
	return t
}

// nullTest is is_null.
type nullTest struct{ subject node }

func (n *nullTest) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(column.Bool)
	defer m.release(m.mark())
	subject, failed := n.subject.evaluate(m, rows)
	if failed != nil {
		return operand{}, failed
	}
	for i := range ints(out, len(rows)) {
		out.Ints[i] = bit(subject.null(i))
	}
	return operand{Vector: out}, nil
}

func nullFunctions() []Function {
	test := custom(func(s *site) node { return &nullTest{s.arguments[0].node} }, kindBool, anyValue)
	test.nullable = func([]term) bool { return false }
	return []Function{
		define("is_null", "Whether the value is null.", test).example("is_null(null_if(0, 0))", "true"),
		define("null_if", "Null if the two are equal, else the first.", alwaysNullable(alike(func(result, parameter kind) signature {
			return custom(buildNullIf, result, parameter, parameter)
		})...)...).example("null_if('n/a', 'n/a')", "null").summarized("null_if(T, T) T?"),
	}
}

func buildNullIf(s *site) node {
	same := equal.kernelFor(s.arguments[0].kind)
	return &nullIf{value: s.arguments[0].node, unwanted: s.arguments[1].node, same: same, result: s.result}
}

// nullIf is null_if.
type nullIf struct {
	value, unwanted node
	same            kernel
	result          column.Type
}

func (n *nullIf) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(n.result)
	defer m.release(m.mark())
	pair, failed := m.evaluateAll(rows, n.value, n.unwanted)
	if failed != nil {
		return operand{}, failed
	}
	same := m.compare(n.same, pair[0], pair[1], len(rows))
	for i, row := range rows {
		if same.Ints[i] == 1 && !pair[1].null(i) {
			out.AppendNull()
		} else if err := appendFrom(out, pair[0], i); err != nil {
			return operand{}, failAt(int(row), err)
		}
	}
	return operand{Vector: out}, nil
}

// coalescing is ??. Only rows that are null on the left reach the right.
type coalescing struct {
	left, right node
	result      column.Type
}

func (c *coalescing) evaluate(m *machine, rows []int32) (operand, *failure) {
	left, failed := c.left.evaluate(m, rows)
	if failed != nil || len(left.Nulls) == 0 {
		return left, failed
	}
	missing := operand{Vector: m.vector(column.Bool)}
	for i := range ints(missing.Vector, len(rows)) {
		missing.Ints[i] = bit(left.null(i))
	}
	right, failed := c.right.evaluate(m, m.where(missing, 1, rows))
	if failed != nil {
		return operand{}, failed
	}
	present, out := m.pick(left, m.where(missing, 0, m.allRows(len(rows)))), m.vector(c.result)
	return operand{Vector: out}, m.interleave(out, missing.Ints, [2]operand{present, right}, rows)
}

func coalescence() Function {
	return Function{Doc: alikeOperands, guards: true, signatures: alike(func(result, parameter kind) signature {
		s := custom(func(s *site) node {
			return &coalescing{left: s.arguments[0].node, right: s.arguments[1].node, result: s.result}
		}, result, parameter, parameter)
		s.nullable = allNullable
		return s
	})}
}
