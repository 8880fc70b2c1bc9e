package query

import (
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	rows "github.com/runnel-etl/runnel/pkg/format/json"
)

// PathPrefix is where a server answers queries, each under its name.
const PathPrefix = "/q/"

// FormMediaType is that of a body which has parameters as a URL does.
const FormMediaType = "application/x-www-form-urlencoded"

// The headers that say what made a reply. They are all that a CSV reply has to say it with.
const (
	CodeHeader = "Runnel-Code"
	DataHeader = "Runnel-Data"
	MoreHeader = "Runnel-More"
)

type object = map[string]any

// Document returns an OpenAPI document that has a GET and a POST for each snapshot's query.
func Document(snapshots []*Snapshot) map[string]any {
	paths := object{}
	for _, s := range snapshots {
		paths[PathPrefix+s.Name] = object{"get": s.plan.get(), "post": s.plan.post()}
	}
	problem := record(object{"status": typed("integer"), "title": typed("string"), "detail": typed("string")}, "status", "title", "detail")
	return object{
		"openapi": "3.1.0", "info": object{"title": "Published queries", "version": "1"}, "paths": paths,
		"security": []object{{"token": []string{}}},
		"components": object{
			"schemas":         object{"Problem": problem},
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func typed(name string) object { return object{"type": name} }

func record(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": required}
}

func (p *plan) get() object {
	var parameters []object
	for _, each := range p.parameters {
		parameters = append(parameters, object{
			"name": each.Name, "in": "query", "description": each.Doc, "required": each.Required, "schema": each.schema(),
		})
	}
	return p.operation(p.name, parameters)
}

func (p *plan) post() object {
	properties, required := object{}, []string{}
	for _, each := range p.parameters {
		if properties[each.Name] = each.schema(); each.Required {
			required = append(required, each.Name)
		}
	}
	body := object{"schema": record(properties, required...)}
	operation := p.operation(p.name+".post", nil) // No query has a dot in its name.
	operation["requestBody"] = object{"required": len(required) > 0, "content": object{JSON.MediaType(): body, FormMediaType: body}}
	return operation
}

func (p *plan) operation(id string, parameters []object) object {
	parameters = append(parameters, object{
		"name": FormatParameter, "in": "query", "schema": object{"type": "string", "enum": formats},
		"description": "Overrides the header Accept. In json_strings every value of a row but null is a string.",
	})
	problem := object{JSON.MediaType(): object{"schema": object{"$ref": "#/components/schemas/Problem"}}}
	return object{
		"operationId": id, "description": p.settings.Description, "parameters": parameters,
		"responses": object{
			"200":     p.success(),
			"400":     object{"description": "A parameter is missing, unknown or wrong.", "content": problem},
			"422":     object{"description": "The call would read or return too much, or an expression failed.", "content": problem},
			"default": object{"description": "A failure.", "content": problem},
		},
	}
}

func (p *plan) success() object {
	fields := object{}
	for _, field := range p.writer.Schema {
		fields[field.Name] = valueSchema(field.Type)
	}
	reply := record(object{
		"query": typed("string"),
		"code":  object{"type": "integer", "description": "The version of the query."},
		"data":  object{"type": "object", "additionalProperties": typed("integer"), "description": "The version of each dataset."},
		"more":  object{"type": "boolean", "description": "The query's own limit left rows out."},
		"rows":  object{"type": "array", "maxItems": p.settings.MaxRows, "items": record(fields, p.writer.Schema.Names()...)},
	}, "query", "code", "data", "more", "rows")
	return object{
		"description": "The rows.",
		"headers": object{
			CodeHeader: object{"schema": typed("integer")},
			DataHeader: object{"schema": typed("string"), "description": "As in: orders=7, prices=2"},
			MoreHeader: object{"schema": typed("boolean")},
		},
		"content": object{
			JSON.MediaType(): object{"schema": reply}, XML.MediaType(): object{"schema": typed("string")}, CSV.MediaType(): object{"schema": typed("string")},
		},
	}
}

func valueSchema(t column.Type) object {
	var name, format string
	switch t.Kind {
	case column.KindString:
		name = "string"
	case column.KindBool:
		name = "boolean"
	case column.KindInt:
		name, format = "integer", "int64"
	case column.KindFloat:
		name, format = "number", "double"
	case column.KindDecimal:
		name, format = "number", "decimal"
	case column.KindDatetime:
		if name, format = "string", "date-time"; t.DateOnly {
			format = "date"
		}
	}
	schema := typed(name)
	if t.Nullable {
		schema["type"] = []string{name, "null"}
	}
	if format != "" {
		schema["format"] = format
	}
	return schema
}

func (p *parameter) schema() object {
	schema := valueSchema(p.valueType.NotNull())
	if p.defaultsToNow {
		schema["description"] = "By default the time of the call."
	} else if p.fallback != nil {
		schema["default"] = jsonValues(p.fallback)[0]
	}
	if p.allowed != nil {
		schema["enum"] = jsonValues(p.allowed)
	}
	return schema
}

func jsonValues(values *column.Vector) (spelled []json.RawMessage) {
	formatter, _ := cell.NewFormatter(values.Type, "") // Only a format can be refused.
	for row := range values.Len() {
		spelled = append(spelled, rows.AppendValue(nil, formatter, values, row))
	}
	return spelled
}
