package script

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// valueCost is what each value adds, beyond its text, to the size of an alias.
const valueCost = 32

// yamlParser turns the library's nodes into Values. It visits them in document
// order, and an alias shares the parts of its anchor, so the work is linear.
type yamlParser struct {
	document *document
	cursor   cursor
	anchors  map[*yaml.Node]anchor
	// size counts what was converted so far, and aliased the share of it that aliases stand for.
	size, aliased int
	// deepest is the greatest depth reached within the current node.
	deepest int
}

type anchor struct {
	value        *Value
	size, height int
}

func parseYAML(d *document, reporter *Reporter) *Value {
	parser := yamlParser{document: d, cursor: cursor{text: d.text, line: 1, column: 1}, anchors: map[*yaml.Node]anchor{}}
	value, err := parser.parse()
	if err == nil {
		return value
	}
	if caught, is := errors.AsType[*trap](err); is {
		reporter.Errorf(d.point(caught.offset), "%v", caught).Hint = caught.hint
		return nil
	}
	failure, placed := errors.AsType[*yaml.LoadError](err)
	if !placed {
		failure = &yaml.LoadError{Message: err.Error()}
	}
	offset := parser.cursor.seek(failure.Mark.Line, failure.Mark.Column)
	diagnostic := reporter.syntax(d.point(offset), "not valid YAML: %s", failure.Message)
	diagnostic.Hint = cmp.Or(diagnostic.Hint, yamlHint(d.text, offset))
	if diagnostic.Hint == "" && failure.ContextMsg != "" && failure.ContextMark.Line > 0 {
		diagnostic.Hint = fmt.Sprintf("%s that starts on line %d", failure.ContextMsg, failure.ContextMark.Line)
	}
	return nil
}

func (p *yamlParser) parse() (*Value, error) {
	var documents []yaml.Node
	if err := yaml.Load([]byte(p.document.text), &documents, yaml.WithAllDocuments()); err != nil {
		return nil, err
	}
	root := &Value{Span: p.document.span(0, 0)}
	for _, each := range documents {
		for _, content := range each.Content {
			value, err := p.value(content, 1)
			switch {
			case err != nil:
				return nil, err
			case value.Kind != Null && root.Kind != Null:
				return nil, yamlError(content, "a second document starts here, and a file may hold only one")
			case value.Kind != Null:
				root = value
			}
		}
	}
	return root, nil
}

func yamlError(at *yaml.Node, message string) error {
	return &yaml.LoadError{Message: message, Mark: yaml.Mark{Line: at.Line, Column: at.Column}}
}

func (p *yamlParser) value(node *yaml.Node, depth int) (value *Value, err error) {
	if depth > maxDepth {
		return nil, yamlError(node, errTooDeep.Error())
	}
	sizeBefore, deepestBefore := p.size, p.deepest
	p.size, p.deepest = p.size+valueCost+len(node.Value), depth
	start := p.cursor.seek(node.Line, node.Column)
	if err := p.refuseTag(start); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		value, err = p.alias(node, depth)
	case yaml.MappingNode:
		value, err = p.mapping(node, start, depth)
	case yaml.SequenceNode:
		value, err = p.sequence(node, start, depth)
	default:
		value = p.scalar(node, start)
	}
	if node.Anchor != "" {
		p.anchors[node] = anchor{value, p.size - sizeBefore, p.deepest - depth}
	}
	p.deepest = max(p.deepest, deepestBefore)
	return value, err
}

func (p *yamlParser) alias(node *yaml.Node, depth int) (*Value, error) {
	target, complete := p.anchors[node.Alias]
	p.size, p.aliased, p.deepest = p.size+target.size, p.aliased+target.size, depth+target.height
	switch {
	case !complete:
		return nil, yamlError(node, fmt.Sprintf("the anchor %q contains itself", node.Value))
	case p.aliased > maxSize:
		return nil, yamlError(node, fmt.Sprintf("aliases expand to over the limit of %d MiB", maxSize>>20))
	case p.deepest > maxDepth:
		return nil, yamlError(node, errTooDeep.Error())
	}
	return new(*target.value), nil
}

func (p *yamlParser) sequence(node *yaml.Node, start, depth int) (*Value, error) {
	list := &Value{Kind: List, Span: p.document.point(start)}
	for _, child := range node.Content {
		item, err := p.value(child, depth+1)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func (p *yamlParser) mapping(node *yaml.Node, start, depth int) (*Value, error) {
	object := &Value{Kind: Object, Span: p.document.point(start), Members: make(Map[*Value], 0, len(node.Content)/2)}
	var merged []*Value
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, err := p.value(node.Content[i], depth+1)
		if err != nil {
			return nil, err
		}
		member, err := p.value(node.Content[i+1], depth+1)
		if err == nil {
			err = p.refuseBareKey(node, key, member)
		}
		switch merges := key.unquoted && key.Text == "<<"; {
		case err != nil:
			return nil, err
		case key.Kind == List || key.Kind == Object:
			return nil, yamlError(node.Content[i], "a key cannot be "+key.Kind.String())
		case merges && member.Kind == List:
			merged = append(merged, member.Items...)
		case merges:
			merged = append(merged, member)
		default:
			object.addMember(Text{key.Text, key.Span}, member)
		}
	}
	if len(merged) > 0 && !merge(object, merged) {
		return nil, &yaml.LoadError{Message: `"<<" can merge only mappings`}
	}
	return object, nil
}

// merge puts the keys that an object lacks in front of its own; earlier sources win.
func merge(object *Value, sources []*Value) bool {
	owner := map[string]int{}
	for _, member := range object.Members {
		owner[member.Name.Value] = -1
	}
	var inherited Map[*Value]
	for i, source := range sources {
		if source.Kind != Object {
			return false
		}
		for _, member := range source.Members {
			if first, taken := owner[member.Name.Value]; !taken || first == i {
				owner[member.Name.Value] = i
				inherited = append(inherited, member)
			}
		}
	}
	object.Members = append(inherited, object.Members...)
	return true
}

func (p *yamlParser) scalar(node *yaml.Node, start int) *Value {
	value := &Value{Kind: String, Text: node.Value, Span: p.scalarSpan(start, node.Value), unquoted: node.Style == 0}
	switch node.ShortTag() {
	case "!!null":
		value.Kind = Null
	case "!!bool":
		value.Kind = Bool
	case "!!int", "!!float":
		value.Kind = Number
	}
	return value
}

// scalarSpan finds a scalar's extent, as the library tells only where its anchor or tag starts.
func (p *yamlParser) scalarSpan(start int, value string) Span {
	text := p.document.text
	for start < len(text) && (text[start] == '&' || text[start] == '!') {
		for start < len(text) && !isSpace(text[start]) && text[start] != ',' {
			start++
		}
		for start < len(text) && isSpace(text[start]) {
			start++
		}
	}
	if strings.HasPrefix(text[start:], value) && !strings.HasPrefix(text[start:], `"`) && !strings.HasPrefix(text[start:], "'") {
		return p.document.span(start, start+len(value))
	}
	walk := newAlignment(text, start, value)
	if walk.advanceTo(len(value)) && walk.quote != 0 {
		walk.written++
	}
	return p.document.span(start, walk.written)
}

// cursor turns YAML's lines and columns into offsets. It only moves forward.
type cursor struct {
	text                 string
	offset, line, column int
}

func (c *cursor) seek(line, column int) int {
	for c.offset < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		character, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset += size
		c.column++
		switch character {
		case '\r', '\n', '\u0085', '\u2028', '\u2029':
			if character == '\r' && strings.HasPrefix(c.text[c.offset:], "\n") {
				c.offset++
			}
			c.line, c.column = c.line+1, 1
		}
	}
	return c.offset
}
