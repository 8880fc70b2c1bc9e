package script

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// labelWidth is the length past which a description is wrapped.
const labelWidth = 40

// statusColours fills a node by its status. Any other status is only written in the label.
var statusColours = map[string]string{
	"running":   "#bfdbfe",
	"succeeded": "#bbf7d0",
	"failed":    "#fecaca",
	"stopped":   "#e5e7eb",
	"waiting":   "#fef9c3",
	"held":      "#fed7aa",
}

// notation is how one diagram language writes each thing.
type notation struct {
	header, footer, lineBreak string
	escape                    func(string) string
	// The formats take ids as numbers, since names may hold anything.
	node, fill, read, lookup string
}

var mermaid = notation{
	header: "flowchart TD\n", lineBreak: "<br/>", escape: escapeMermaid,
	node:   "    n%d[\"%s\"]\n",
	fill:   "    style n%d fill:%s,color:#000000\n",
	read:   "    n%d -->|\"%s\"| n%d\n",
	lookup: "    n%d -.->|\"%s\"| n%d\n",
}

var dot = notation{
	header: "digraph script {\n    node [shape=box];\n", footer: "}\n", lineBreak: `\n`,
	escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace,
	node:   "    n%d [label=\"%s\"];\n",
	fill:   "    n%d [style=filled, fillcolor=\"%s\"];\n",
	read:   "    n%[1]d -> n%[3]d [label=\"%[2]s\"];\n",
	lookup: "    n%[1]d -> n%[3]d [label=\"%[2]s\", style=dashed];\n",
}

// Mermaid draws the script as a flowchart, with lookups dashed. If status is
// not nil, its word for each node joins the label, and these colour the node:
// running, succeeded, failed, stopped, waiting and held.
func (s *Script) Mermaid(status func(*Node) string) string { return s.draw(mermaid, status) }

// DOT draws for Graphviz what Mermaid draws.
func (s *Script) DOT(status func(*Node) string) string { return s.draw(dot, status) }

func (s *Script) draw(in notation, status func(*Node) string) string {
	var text strings.Builder
	text.WriteString(in.header)
	ids := make(map[*Node]int, len(s.Nodes))
	for id, node := range s.Nodes {
		ids[node] = id
		var word string
		if status != nil {
			word = status(node)
		}
		fmt.Fprintf(&text, in.node, id, in.label(node.labelLines(word)...))
		if colour := statusColours[word]; colour != "" {
			fmt.Fprintf(&text, in.fill, id, colour)
		}
		for _, input := range node.Inputs {
			switch {
			case input.Node == nil:
			case input.Index != "":
				fmt.Fprintf(&text, in.lookup, ids[input.Node], in.label(input.Index), id)
			default:
				fmt.Fprintf(&text, in.read, ids[input.Node], in.label(input.Table), id)
			}
		}
	}
	return text.String() + in.footer
}

func (in notation) label(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = in.escape(strings.Map(printable, line))
	}
	return strings.Join(escaped, in.lineBreak)
}

func (n *Node) labelLines(status string) []string {
	kind := n.Kind.Value
	if n.Manual {
		kind += ", manual"
	}
	if status != "" {
		kind += ": " + status
	}
	lines := []string{n.Name, kind}
	width := labelWidth
	for word := range strings.FieldsSeq(n.Description) {
		length := utf8.RuneCountInString(word)
		if width += 1 + length; width > labelWidth {
			lines, width = append(lines, word), length
		} else {
			lines[len(lines)-1] += " " + word
		}
	}
	return lines
}

// escapeMermaid writes as an entity whatever Mermaid could take for syntax, Markdown or HTML.
func escapeMermaid(text string) string {
	var escaped strings.Builder
	for _, character := range text {
		if unicode.IsLetter(character) || unicode.IsDigit(character) || strings.ContainsRune(" _.,:-/()'", character) {
			escaped.WriteRune(character)
		} else {
			fmt.Fprintf(&escaped, "#%d;", character)
		}
	}
	return escaped.String()
}
