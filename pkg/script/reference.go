package script

import (
	"regexp"
	"slices"
	"strings"
)

// Review is what a gate shows to the person who decides at it.
type Review struct {
	Span Span
	// Show has a Reference input each.
	Show  []Text `key:"show" holds:"table" single:"true" doc:"The tables to look at before approving."`
	NotBy string `key:"not_by" choices:"starter" doc:"Who may not approve: whoever started the run."`
}

// mentionPattern finds table.field, table.side.field and count(table). It
// matches literals, comments and calls too, so that they are passed over.
var mentionPattern = regexp.MustCompile(`(?s)` + quotedPattern + `|[\w.]+\.\w+\s*\(|count\(\s*(\w+)\s*\)|(\w+(?:\.\w+)?)\.\w+`)

var (
	// aliases are what an expression calls a node's own rows and the parameters, so they mention no table.
	aliases = []string{"r", "l", "p", "w", ParametersAlias}
	// proseKeys are those keys of a check that are for people.
	proseKeys = []string{"name", "desc", "message"}
)

// addReferences makes an input of each table that the node's condition, checks or review mention.
func (n *Node) addReferences(tables map[string]*Node, reporter *Reporter) {
	n.addMentions(n.When, tables)
	var visit func(value *Value)
	visit = func(value *Value) {
		n.addMentions(Text{value.Text, value.Span}, tables)
		for _, item := range value.Items {
			visit(item)
		}
		for _, member := range value.Members {
			if !slices.Contains(proseKeys, strings.ToLower(member.Name.Value)) {
				visit(member.Value)
			}
		}
	}
	if n.Checks != nil {
		visit(n.Checks)
	}
	if n.Review != nil {
		for _, shown := range n.Review.Show {
			if !n.refersTo(shown.Value) {
				n.addInput(Input{Table: shown.Value, Reference: true, Span: shown.Span}, reporter)
			}
		}
	}
}

// addMentions passes over a name that is no table's: it may be a constant, and is otherwise the expression's mistake.
func (n *Node) addMentions(text Text, tables map[string]*Node) {
	text = text.AsExpression()
	for _, match := range mentionPattern.FindAllStringSubmatchIndex(text.Value, -1) {
		start, end := max(match[2], match[4]), max(match[3], match[5])
		if start < 0 {
			continue
		}
		name := text.Value[start:end]
		table, _, _ := strings.Cut(name, ".")
		if producer := tables[table]; producer != nil && producer != n && !slices.Contains(aliases, table) && !n.refersTo(name) {
			n.Inputs = append(n.Inputs, Input{Table: name, Reference: true, Span: text.Part(start, end-start)})
		}
	}
}

func (n *Node) refersTo(name string) bool {
	return slices.ContainsFunc(n.Inputs, func(input Input) bool { return input.Reference && input.Name() == name })
}
