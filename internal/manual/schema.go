// Package manual describes the node kinds of a registry: as a JSON Schema for
// editors, and as a reference for people. Both come from the structs that
// scripts are decoded into, so neither can fall behind the loader.
package manual

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/script"
)

// object is a JSON Schema, or a part of one.
type object = map[string]any

// reference admits a parameter, such as "{limit}", where a value of another type is wanted.
var reference = object{"$ref": "#/$defs/parameter"}

// Schema returns the JSON Schema of a script in either form. It is stricter than
// the loader about the spelling of keys, where the loader only warns or ignores case.
func Schema(registry *node.Registry) []byte {
	definitions := object{
		"parameter": object{"type": "string", "pattern": `^\{.+\}$`},
		"node":      nodeSchema(registry),
	}
	for _, name := range registry.Names() {
		kind, _ := registry.Kind(name)
		definitions["kind."+name] = kindSchema(kind)
	}
	root := structSchema(script.TopKeys())
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "Runnel script", definitions
	root["patternProperties"] = object{"^x-": object{}}
	root["properties"].(object)["nodes"].(object)["additionalProperties"] = object{"$ref": "#/$defs/node"}
	root["properties"].(object)["queries"].(object)["additionalProperties"] = structSchema(keysOf(reflect.TypeFor[query.Settings]()))
	root["anyOf"] = []any{object{"required": []string{"nodes"}}, object{"required": []string{"queries"}}}
	text, _ := json.MarshalIndent(root, "", " ") // It holds only strings, numbers, lists and maps.
	return append(text, '\n')
}

// nodeKeys returns the keys of every node, with the declaration of the checks that the loader leaves undecoded.
func nodeKeys() []script.Setting {
	keys := script.NodeKeys()
	checks := &keys[slices.IndexFunc(keys, func(s script.Setting) bool { return s.Key == "checks" })]
	checks.Type, checks.Single = reflect.TypeFor[[]node.CheckSettings](), true
	return keys
}

// nodeSchema has the keys of every node, and chooses the kind's schema as the loader does.
func nodeSchema(registry *node.Registry) object {
	schema := structSchema(nodeKeys())
	delete(schema, "additionalProperties")
	schema["properties"].(object)["type"].(object)["enum"] = append(registry.Names(), script.CustomType)
	var branches []any
	for _, name := range registry.Names() {
		is := object{"const": name}
		processes := has("custom_proc_type", is)
		processes["properties"].(object)["type"] = object{"const": script.CustomType}
		conditions := []any{has("type", is), processes}
		if implied := impliedBy(name); implied != nil {
			untyped := object{"properties": object{"type": false, "custom_proc_type": false}}
			conditions = append(conditions, object{"allOf": []any{untyped, implied}})
		}
		branches = append(branches, object{"if": object{"anyOf": conditions}, "then": object{"$ref": "#/$defs/kind." + name}})
	}
	schema["allOf"] = branches
	return schema
}

func has(key string, value any) object {
	return object{"type": "object", "required": []string{key}, "properties": object{key: value}}
}

// impliedBy matches the nodes whose keys imply a kind: one of its own, and none that comes before.
func impliedBy(kind string) object {
	var own, earlier []any
	for _, each := range script.Implications() {
		var part any = true
		if each.Key != "" {
			part = has(each.Key, true)
		}
		if each.Key == "tables" {
			part = object{"anyOf": []any{part, object{"type": "array"}}}
		}
		if each.Kind == kind {
			own = append(own, has(each.Part, part))
		} else if own == nil {
			earlier = append(earlier, has(each.Part, part))
		}
	}
	if own == nil && kind != script.DefaultKind {
		return nil
	}
	schema := object{}
	if own != nil {
		schema["anyOf"] = own
	}
	if earlier != nil {
		schema["not"] = object{"anyOf": earlier}
	}
	return schema
}

// kindSettings returns a kind's keys as a script sees them.
func kindSettings(kind node.Kind) []script.Setting {
	settings := script.Settings(kind.Settings)
	// The loader supplies a w that needs nothing but its name.
	if w := slices.IndexFunc(settings, func(s script.Setting) bool { return s.Key == "w" }); w >= 0 {
		settings[w].Required = slices.ContainsFunc(keysOf(settings[w].Type), func(s script.Setting) bool { return s.Required })
	}
	return settings
}

func kindSchema(kind node.Kind) object {
	settings := kindSettings(kind)
	schema := structSchema(settings)
	schema["description"] = kind.Summary
	properties := schema["properties"].(object)
	for _, setting := range settings {
		if forms := readerForms(setting); forms != nil {
			properties["r"] = object{"anyOf": append(forms, properties["r"])}
		}
	}
	for _, common := range nodeKeys() {
		properties[common.Key] = true
	}
	return schema
}

// readerForms returns the forms that the loader spells out as r.table and r.tables.
func readerForms(setting script.Setting) (forms []any) {
	for _, key := range keysOf(setting.Type) {
		if setting.Key == "r" && !key.Short && (key.Key == "table" || key.Key == "tables") {
			forms = append(forms, settingSchema(key))
		}
	}
	return forms
}

func structSchema(settings []script.Setting) object {
	properties, required := object{}, []string{}
	for _, setting := range settings {
		properties[setting.Key] = settingSchema(setting)
		for _, older := range setting.Older {
			properties[older] = object{"deprecated": true, "description": "An older spelling of " + setting.Key + "."}
		}
		if setting.Required && len(setting.Older) == 0 {
			required = append(required, setting.Key)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func settingSchema(setting script.Setting) object {
	schema := valueSchema(setting.Type, setting)
	// Null means absent.
	if forms, several := schema["anyOf"].([]any); several && !setting.Required {
		schema["anyOf"] = append(forms, object{"type": "null"})
	} else if only := schema["type"]; only != nil && !setting.Required {
		schema["type"] = []any{only, "null"}
	}
	if setting.Doc != "" {
		schema["description"] = setting.Doc
	}
	if setting.Default != "" {
		schema["default"] = setting.Default
		if number, err := strconv.Atoi(setting.Default); err == nil {
			schema["default"] = number
		} else if shape, _ := script.ShapeOf(setting.Type); shape == script.ShapeBool {
			schema["default"] = setting.Default == "true"
		}
	}
	return schema
}

func valueSchema(t reflect.Type, limits script.Setting) object {
	shape, inner := script.ShapeOf(t)
	ofItems := script.Setting{Choices: limits.Choices}
	switch shape {
	case script.ShapeString:
		if len(limits.Choices) > 0 {
			return anyOf(object{"enum": append(slices.Clone(limits.Choices), "")}, reference)
		}
		return object{"type": "string"}
	case script.ShapeBool:
		return anyOf(object{"type": "boolean"}, reference)
	case script.ShapeInt:
		return anyOf(atLeast(object{"type": "integer"}, "minimum", limits), reference)
	case script.ShapeMap:
		return atLeast(object{"type": "object", "additionalProperties": valueSchema(inner, ofItems)}, "minProperties", limits)
	case script.ShapeList:
		return listSchema(inner, limits)
	case script.ShapeStruct:
		return withShortForm(script.Settings(inner))
	case script.ShapeIgnored:
		return object{"description": "Accepted, and not used."}
	case script.ShapeAny:
	}
	return object{}
}

func listSchema(item reflect.Type, limits script.Setting) object {
	items := valueSchema(item, script.Setting{Choices: limits.Choices})
	forms := []any{atLeast(object{"type": "array", "items": items}, "minItems", limits), reference}
	if limits.Single {
		forms = append(forms, items)
	}
	if limits.Keyed != "" {
		rest := slices.DeleteFunc(keysOf(item), func(s script.Setting) bool { return s.Key == limits.Keyed })
		forms = append(forms, object{"type": "object", "additionalProperties": withShortForm(rest)})
	}
	return anyOf(forms...)
}

func withShortForm(settings []script.Setting) object {
	schema := structSchema(settings)
	if short := slices.IndexFunc(settings, func(s script.Setting) bool { return s.Short }); short >= 0 {
		bare := settingSchema(settings[short])
		bare["not"] = object{"type": "object"}
		return anyOf(schema, bare)
	}
	return schema
}

func anyOf(forms ...any) object { return object{"anyOf": forms} }

func atLeast(schema object, keyword string, limits script.Setting) object {
	if limits.Min != nil {
		schema[keyword] = *limits.Min
	}
	return schema
}

// keysOf returns the keys of a struct, and nothing for another type.
func keysOf(t reflect.Type) []script.Setting {
	if shape, inner := script.ShapeOf(t); shape == script.ShapeStruct {
		return script.Settings(inner)
	}
	return nil
}
