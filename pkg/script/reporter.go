package script

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/expression"
)

const (
	// maxListed is how many errors, and how many warnings, a reporter keeps.
	maxListed = 200
	// maxSuggested is the longest word to get a suggestion, which costs the square of its length.
	maxSuggested = 100
)

// Reporter collects diagnostics. It is not safe for concurrent use.
type Reporter struct {
	all  *collection
	node string
	// Strict makes an unknown key an error. A misspelled "having" would otherwise change a result quietly.
	Strict bool
}

type collection struct {
	errors, warnings tally
	failedNodes      map[string]bool
}

type tally struct {
	listed   []*Diagnostic
	overflow bool
}

// NewReporter returns a reporter with nothing in it.
func NewReporter() *Reporter {
	return &Reporter{all: &collection{failedNodes: map[string]bool{}}}
}

// For returns a reporter that adds to the same collection, naming a node.
func (r *Reporter) For(node string) *Reporter { return &Reporter{all: r.all, node: node} }

// strict returns the reporter for keys that Capillaries lacks, and that no script of its can have left unread.
func (r *Reporter) strict() *Reporter { return &Reporter{all: r.all, node: r.node, Strict: true} }

// Errorf reports a mistake. The caller may set the result's Hint.
func (r *Reporter) Errorf(at Span, format string, args ...any) *Diagnostic {
	return r.report(at, false, format, args)
}

// Warnf reports something that does not stop a run. The caller may set the result's Hint.
func (r *Reporter) Warnf(at Span, format string, args ...any) *Diagnostic {
	return r.report(at, true, format, args)
}

// Expression reports the error, if any, from compiling the expression in text.
// Each of an expression.Errors is placed at its own part of the text.
func (r *Reporter) Expression(text Text, err error) {
	mistakes, placed := errors.AsType[expression.Errors](err)
	for _, mistake := range mistakes {
		r.Errorf(text.Part(mistake.Offset, mistake.Length), "%s", mistake.Message).Hint = mistake.Hint
	}
	if err != nil && !placed {
		r.Errorf(text.Span, "%v", err)
	}
}

// Add takes over diagnostics made elsewhere, such as those of Load.
func (r *Reporter) Add(diagnostics Diagnostics) {
	for _, diagnostic := range diagnostics {
		into := r.For(diagnostic.Node).count(diagnostic.Warning)
		into.listed = append(into.listed, &diagnostic)
	}
}

// Failed reports whether this reporter's node has an error or, for a reporter
// that names no node, whether anything has.
func (r *Reporter) Failed() bool {
	if r.node == "" {
		return len(r.all.failedNodes) > 0
	}
	return r.all.failedNodes[r.node]
}

// Diagnostics returns everything in the collection.
func (r *Reporter) Diagnostics() Diagnostics {
	var all Diagnostics
	for _, diagnostic := range slices.Concat(r.all.errors.listed, r.all.warnings.listed) {
		all = append(all, *diagnostic)
	}
	if r.all.errors.overflow {
		all = append(all, Diagnostic{Message: "there are more errors than are listed here"})
	}
	if r.all.warnings.overflow {
		all = append(all, Diagnostic{Warning: true, Message: "there are more warnings than are listed here"})
	}
	return all.sorted()
}

func (r *Reporter) count(warning bool) *tally {
	if warning {
		return &r.all.warnings
	}
	r.all.failedNodes[r.node] = true
	return &r.all.errors
}

// report lists a diagnostic, unless it only follows from a parameter's fault,
// which has been reported already.
func (r *Reporter) report(at Span, warning bool, format string, args []any) *Diagnostic {
	into := r.count(warning)
	if at.filling.failed() || slices.ContainsFunc(at.edits(), func(e edit) bool { return e.failed }) {
		return &Diagnostic{}
	}
	if len(into.listed) >= maxListed {
		into.overflow = true
		return &Diagnostic{}
	}
	diagnostic := &Diagnostic{Warning: warning, Node: r.node, Message: fmt.Sprintf(format, args...)}
	diagnostic.Position, diagnostic.excerpt = at.locate()
	into.listed = append(into.listed, diagnostic)
	return diagnostic
}

// syntax reports text that does not parse, and blames a parameter if one put it there.
func (r *Reporter) syntax(at Span, format string, args ...any) *Diagnostic {
	diagnostic := r.Errorf(at, format, args...)
	if edits := at.edits(); len(edits) > 0 {
		diagnostic.Hint = fmt.Sprintf(`the value of %q is pasted in as it is; write \" for a quote and \\ for a backslash`, edits[0].parameter)
	}
	return diagnostic
}

// listed is false for a diagnostic that was dropped, and so deserves no more work.
func (d *Diagnostic) listed() bool { return d.Message != "" }

// suggest sets the hint to the candidate that the word may be a slip for, if there is one.
func (d *Diagnostic) suggest(word string, candidates iter.Seq[string]) {
	if !d.listed() || len(word) > maxSuggested {
		return
	}
	if hint := suggest.Hint(word, slices.Sorted(candidates)); hint != "" {
		d.Hint = hint
	}
}

// seeFirst points the hint at the earlier of two things that clash.
func (d *Diagnostic) seeFirst(at Span) {
	if d.listed() {
		d.Hint = fmt.Sprintf("the first is on line %d", at.Position().Line)
	}
}
