package manual

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

const introduction = `# Nodes

This page is generated from the declarations that the loader itself reads, and
its examples run as tests. To write it again: ` + "`go test ./internal/manual -rewrite`" + `.

A node reads ` + "`r`, may look up `l` or process with `p`, and writes `w`" + `. Its keys imply its
kind, so ` + "`type`" + ` is seldom needed. In the tables of keys, ` + "`NAME`" + ` is a name that you choose
and ` + "`[]`" + ` is each item of a list.

`

// tableWriter is described once, for all the kinds that write a table.
var tableWriter = reflect.TypeFor[node.TableWriterSettings]()

// Reference returns the reference of a registry's kinds, in Markdown.
func Reference(registry *node.Registry) string {
	p := &page{}
	p.WriteString(introduction + "| Kind | Implied by | Does |\n|---|---|---|\n")
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		p.row(fmt.Sprintf("[`%s`](#%[1]s)", name), implyingKeys(name), kind.Summary)
	}
	p.WriteString("\n## Keys of a script\n")
	p.keys("", script.TopKeys())
	p.WriteString("\n## Keys of every node\n")
	p.keys("", nodeKeys())
	p.WriteString("\n## Writing a table\n")
	p.keys("w.", script.Settings(tableWriter))
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		fmt.Fprintf(p, "\n## %s\n\n%s\n", name, kind.Summary)
		p.keys("", script.Settings(kind.Settings))
		for _, example := range kind.Examples {
			p.example(example)
		}
	}
	return p.String()
}

func implyingKeys(kind string) string {
	if kind == script.DefaultKind {
		return "none of the others"
	}
	var keys []string
	for _, each := range script.Implications() {
		if each.Kind == kind {
			keys = append(keys, "`"+each.String()+"`")
		}
	}
	return strings.Join(keys, ", ")
}

type page struct{ strings.Builder }

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

func (p *page) keys(prefix string, settings []script.Setting) {
	p.WriteString("\n| Key | Value | Meaning |\n|---|---|---|\n")
	p.keyRows(prefix, settings)
}

func (p *page) keyRows(prefix string, settings []script.Setting) {
	for _, setting := range settings {
		key := prefix + setting.Key
		switch shape, _ := script.ShapeOf(setting.Type); {
		case setting.Type == tableWriter:
			p.row("`"+key+"`", "object", "See [Writing a table](#writing-a-table).")
			continue
		case shape == script.ShapeIgnored, setting.Doc == "" && shape == script.ShapeAny:
			continue
		case setting.Doc != "" || shape != script.ShapeStruct:
			p.row("`"+key+"`", describe(setting), setting.Doc)
		}
		p.innerRows(key, setting.Type)
	}
}

func (p *page) innerRows(key string, t reflect.Type) {
	switch shape, inner := script.ShapeOf(t); shape {
	case script.ShapeStruct:
		p.keyRows(key+".", script.Settings(inner))
	case script.ShapeMap:
		p.innerRows(key+".NAME", inner)
	case script.ShapeList:
		p.innerRows(key+"[]", inner)
	default:
	}
}

var shapeNames = map[script.Shape]string{
	script.ShapeAny: "see meaning", script.ShapeString: "string", script.ShapeBool: "bool", script.ShapeInt: "int",
	script.ShapeList: "list", script.ShapeMap: "object", script.ShapeStruct: "object",
}

func describe(setting script.Setting) string {
	shape, _ := script.ShapeOf(setting.Type)
	text := shapeNames[shape]
	if len(setting.Choices) > 0 {
		text = "`" + strings.Join(setting.Choices, "`, `") + "`"
	}
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{setting.Single, ", or one item"},
		{setting.Keyed != "", ", or an object by `" + setting.Keyed + "`"},
		{setting.Required, "; required"},
		{setting.Default != "", "; default `" + setting.Default + "`"},
		{setting.Short, "; may stand for its whole object"},
	} {
		if note.applies {
			text += note.text
		}
	}
	return text
}

func (p *page) example(example node.Example) {
	fmt.Fprintf(p, "\n### %s\n\n```yaml\n%s```\n", example.Title, example.Script)
	p.files("Input `%s`:", example.Inputs)
	p.files("Table `%s`:", example.Tables)
	p.files("Output `%s`:", example.Files)
}

func (p *page) files(caption string, contents map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		language := "csv"
		if path.Ext(name) == ".py" {
			language = "python"
		}
		fmt.Fprintf(p, "\n"+caption+"\n\n```%s\n%s```\n", name, language, strings.ReplaceAll(contents[name], "\r", ""))
	}
}
