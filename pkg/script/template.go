package script

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/pkg/expression"
)

// In a script that declares its parameters, a string with references is a
// template. It is filled after parsing, so a value cannot become JSON or YAML,
// and in two ways: as plain text for a setting such as a URL, and with literals
// for an expression, so that a value cannot become syntax there either.

// ParametersAlias is the key that declares parameters, and the name under which expressions see them.
const ParametersAlias = "params"

// filling is how a string was made from its template.
type filling struct {
	template, value string
	// edits map the template onto the value.
	edits     []edit
	arguments map[string]*argument
}

// fill replaces the edits' ranges of a template, in order, with the texts.
func fill(template string, arguments map[string]*argument, edits []edit, texts []string) *filling {
	var value strings.Builder
	copied := 0
	for i := range edits {
		value.WriteString(template[copied:edits[i].from])
		edits[i].start = value.Len()
		value.WriteString(texts[i])
		edits[i].end, copied = value.Len(), edits[i].to
	}
	return &filling{template: template, value: value.String() + template[copied:], edits: edits, arguments: arguments}
}

// fillPlainly puts each value's text in place of its reference, and calls unknown for any other name.
func fillPlainly(template string, arguments map[string]*argument, unknown func(reference)) *filling {
	var (
		edits []edit
		texts []string
	)
	for found := range references(template) {
		change, text := edit{from: found.start, to: found.end}, "{"+found.name+"}"
		before, given := template[:found.start], arguments[found.name]
		switch {
		case strings.HasSuffix(before, "{") && strings.HasPrefix(template[found.end:], "}"):
			change.from, change.to, text = found.start-1, found.end+1, template[found.start:found.end]
		case given != nil:
			change.parameter, change.failed, text = found.name, given.failed, given.text
		case isBuiltIn(text):
		case isPatternSyntax(before, found.name):
			continue
		default:
			unknown(found)
			change.failed, text = true, found.name
		}
		edits, texts = append(edits, change), append(texts, text)
	}
	return fill(template, arguments, edits, texts)
}

// isPatternSyntax recognises the braces of regular expressions: \d{2}, \p{Lu}, \x{e9} and ${group}.
func isPatternSyntax(before, name string) bool {
	return strings.Trim(name, "0123456789") == "" ||
		slices.ContainsFunc([]string{`\p`, `\P`, `\x`, "$"}, func(lead string) bool { return strings.HasSuffix(before, lead) })
}

// filler fills the templates of a parsed script.
type filler struct {
	arguments map[string]*argument
	reporter  *Reporter
	// size counts the text made so far.
	size int
}

// value returns a copy with its templates filled.
func (f *filler) value(written *Value) *Value {
	filled := *written
	filled.Items, filled.Members = nil, nil
	for _, item := range written.Items {
		if next := f.value(item); item.Kind == String && next.Kind == List {
			filled.Items = append(filled.Items, next.Items...)
		} else {
			filled.Items = append(filled.Items, next)
		}
	}
	for _, member := range written.Members {
		f.checkKey(member, len(written.Members))
		filled.Members = append(filled.Members, Entry[*Value]{member.Name, f.value(member.Value)})
	}
	if written.Kind == String && strings.Contains(written.Text, "{") && f.size <= maxSize {
		f.text(&filled)
	}
	return &filled
}

func (f *filler) checkKey(member Entry[*Value], siblings int) {
	if f.arguments[member.Name.Value] != nil && member.Value.Kind == Null && member.Value.Text == "" && siblings == 1 && isYAML(member.Name.Span.document.name) {
		f.reporter.Errorf(member.Name.Span, "YAML reads {%s} as a mapping", member.Name.Value).Hint = "put it in double quotes"
	}
	for found := range references(member.Name.Value) {
		if f.arguments[found.name] != nil {
			f.reporter.Errorf(member.Name.Span, "a key cannot hold a parameter")
		}
	}
}

func (f *filler) text(value *Value) {
	written := Text{value.Text, value.Span}
	for found := range references(written.Value) {
		if given := f.arguments[found.name]; given != nil {
			f.size += len(given.text)
		}
	}
	if f.size > maxSize {
		f.reporter.Errorf(value.Span, "the parameters expand to over the limit of %d MiB", maxSize>>20)
		return
	}
	filled := fillPlainly(written.Value, f.arguments, func(found reference) {
		diagnostic := f.reporter.Errorf(written.Part(found.start, found.end-found.start), "parameter %q is not declared", found.name)
		diagnostic.Hint = `add it to "params" or, for the braces themselves, write {{` + found.name + "}}"
		diagnostic.suggest(found.name, maps.Keys(f.arguments))
	})
	if len(filled.edits) == 0 {
		return
	}
	value.Text, value.Span.filling = filled.value, filled
	if whole := filled.edits[0]; whole.parameter != "" && whole.to-whole.from == len(written.Value) {
		f.arguments[whole.parameter].standFor(value)
	}
}

// standFor gives a string that is nothing but a reference the argument's type,
// so that it serves where a number, a bool or a list of strings is wanted.
func (a *argument) standFor(value *Value) {
	switch a.Type {
	case "int", "float", "decimal":
		value.Kind, value.unquoted = Number, true
	case "bool":
		value.Kind, value.unquoted = Bool, true
	case "list":
		value.Kind, value.Text = List, ""
		items, whole := a.items, value.Span.filling
		if a.failed {
			items = []string{a.text}
		}
		for _, item := range items {
			at := value.Span
			at.filling = fill(whole.template, whole.arguments, slices.Clone(whole.edits), []string{item})
			value.Items = append(value.Items, &Value{Kind: String, Text: item, Span: at})
		}
	}
}

// quotedPattern matches an expression's literals and comments, closed or not.
const quotedPattern = `"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|` + "`[^`]*`?" + `|/\*.*?(?:\*/|$)`

var quotedOrReference = regexp.MustCompile(`(?s)` + quotedPattern + `|\{ *(\w+) *(?:\| *\w+ *)?\}`)

// AsExpression returns the text as the source of an expression, in which each
// parameter's value is one operand, whatever it holds. Whoever parses a setting
// as an expression calls this first; node.Builder does.
func (t Text) AsExpression() Text {
	plain := t.Span.filling
	if plain == nil || plain.value != t.Value {
		return t
	}
	var (
		edits []edit
		texts []string
	)
	for _, match := range quotedOrReference.FindAllStringSubmatchIndex(plain.template, -1) {
		text := plain.template[match[0]:match[1]]
		if match[2] < 0 {
			text = fillLiteral(text, plain.arguments)
		} else if given := plain.arguments[plain.template[match[2]:match[3]]]; given != nil {
			text = given.operand()
		}
		edits, texts = append(edits, edit{from: match[0], to: match[1], failed: plain.failed()}), append(texts, text)
	}
	t.Span.filling = fill(plain.template, plain.arguments, edits, texts)
	t.Value = t.Span.filling.value
	return t
}

// AsStatement returns the text as SQL in which $1, $2 and so on stand for the values of declared parameters.
func (t Text) AsStatement() (statement string, values []string) {
	plain := t.Span.filling
	if plain == nil || plain.value != t.Value {
		return t.Value, nil
	}
	var changes []Text
	for _, each := range plain.edits {
		if each.parameter != "" {
			values = append(values, t.Value[each.start:each.end])
			changes = append(changes, Text{"$" + strconv.Itoa(len(values)), Span{start: each.start, end: each.end}})
		}
	}
	return rewrite(t.Value, changes), values
}

// fillLiteral fills the string that a literal stands for, and quotes it anew. Anything else stays as it is.
func fillLiteral(source string, arguments map[string]*argument) string {
	syntax, err := expression.Parse(source)
	if err != nil {
		return source
	}
	content, _ := syntax.Value.(string)
	if filled := fillPlainly(content, arguments, func(reference) {}); len(filled.edits) > 0 {
		return quote(filled.value)
	}
	return source
}

// quote spells any text as an expression. Only backticks leave a final backslash alone.
func quote(text string) string {
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	return "(`" + strings.ReplaceAll(text, "`", "` + \"`\" + `") + "`)"
}

// operand spells the value for an expression.
func (a *argument) operand() string {
	switch a.Type {
	case "string":
		return quote(a.text)
	case "list":
		items := make([]string, len(a.items))
		for i, item := range a.items {
			items[i] = quote(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case "date":
		return "date(" + quote(a.text) + ")"
	case "float":
		return "(" + ParametersAlias + "." + a.Name + ")"
	case "decimal":
		if !strings.Contains(a.text, ".") {
			return "(" + a.text + ".0)"
		}
	}
	return "(" + a.text + ")"
}

func (f *filling) failed() bool {
	return f != nil && slices.ContainsFunc(f.edits, func(e edit) bool { return e.failed })
}

// part locates a range of the filled value in its template, which is written at a span.
func (f *filling) part(at Span, offset, length int) Span {
	if f.failed() {
		return at
	}
	mapping := document{original: f.template, edits: f.edits}
	from, _ := mapping.originOf(offset)
	_, to := mapping.originOf(offset + max(length, 1) - 1)
	at.filling = nil
	return Text{f.template, at}.Part(from, to-from)
}
