package expression

import (
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
)

// membership is in or not in: the same as a chain of == and ||, with constants looked up at once.
type membership struct {
	subject node
	// texts or words holds the constants that are listed. Words count units of scale.
	texts  map[string]bool
	words  map[int64]bool
	scale  uint8
	listed []node
	// others are compared one by one.
	others  []node
	same    kernel
	negated bool
	result  column.Type
}

func inList(negated bool) Function {
	return Function{Doc: "a value and a list of values like it", signatures: alike(func(_, parameter kind) signature {
		return custom(func(s *site) node { return newMembership(s, negated) }, kindBool, parameter, parameter).repeating()
	})}
}

func newMembership(s *site, negated bool) node {
	subject := s.arguments[0]
	n := &membership{
		subject: subject.node, texts: map[string]bool{}, words: map[int64]bool{}, scale: subject.scale,
		same: equal.kernelFor(subject.kind), negated: negated, result: s.result,
	}
	for _, item := range s.arguments[1:] {
		if known, is := item.node.(*constant); is && n.list(known.value) {
			n.listed = append(n.listed, known)
		} else {
			n.others = append(n.others, item.node)
		}
	}
	return n
}

// list enters a constant in the sets, if it has a form there.
func (n *membership) list(value *column.Vector) bool {
	switch k := value.Type.Kind; {
	case k == column.KindString:
		n.texts[value.View(0)] = true
	case k == column.KindDecimal:
		units := column.Of(column.Decimal(n.scale), value.Decimal(0))
		return !units.Wide() && n.listWord(units.Ints[0])
	case value.Wide(), k == column.KindFloat && math.IsNaN(value.Floats()[0]):
		return false
	default:
		return n.listWord(canonicalWord(operand{Vector: value}, 0))
	}
	return true
}

func (n *membership) listWord(word int64) bool {
	n.words[word] = true
	return true
}

func (n *membership) evaluate(m *machine, rows []int32) (operand, *failure) {
	out := m.vector(n.result)
	defer m.release(m.mark())
	subject, failed := n.subject.evaluate(m, rows)
	if failed != nil {
		return operand{}, failed
	}
	// found holds 1 for a match, and unknown for a row that has none but met a null.
	found := ints(out, len(rows))
	if !n.lookUp(m.aligned(subject, column.Decimal(n.scale)), found) {
		failed = n.compare(m, n.listed, subject, found, rows)
	}
	if failed == nil {
		failed = n.compare(m, n.others, subject, found, rows)
	}
	for i := range found {
		if subject.null(i) || found[i] == unknown {
			found[i] = 0
			out.Nulls.Add(i)
		} else {
			found[i] ^= bit(n.negated)
		}
	}
	return operand{Vector: out}, failed
}

const unknown = -1

// lookUp reports false, having found nothing, if the subject is not in the form of the sets.
func (n *membership) lookUp(subject operand, found []int64) bool {
	switch {
	case subject.Type.Kind == column.KindString:
		for i := range found {
			found[i] = bit(n.texts[subject.view(i)])
		}
	case subject.Wide() || subject.Type.Scale != n.scale:
		clear(found)
		return false
	default:
		for i := range found {
			found[i] = bit(n.words[canonicalWord(subject, i)])
		}
	}
	return true
}

func (n *membership) compare(m *machine, items []node, subject operand, found []int64, rows []int32) *failure {
	for _, item := range items {
		start := m.mark()
		value, failed := item.evaluate(m, rows)
		if failed != nil {
			return failed
		}
		same := m.compare(n.same, subject, value, len(rows))
		for i := range found {
			if !value.null(i) && same.Ints[i] == 1 {
				found[i] = 1
			} else if value.null(i) && found[i] == 0 {
				found[i] = unknown
			}
		}
		m.release(start)
	}
	return nil
}
