package webapi

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// ParameterValue is a text, or a list of them. A number is given as text, which keeps its digits.
type ParameterValue struct {
	text string
	// items is nil unless the value is a list.
	items []string
}

// Schema implements huma.SchemaProvider.
func (ParameterValue) Schema(huma.Registry) *huma.Schema {
	text := &huma.Schema{Type: huma.TypeString}
	return &huma.Schema{OneOf: []*huma.Schema{text, {Type: huma.TypeArray, Items: text}}}
}

// MarshalJSON implements json.Marshaler.
func (v ParameterValue) MarshalJSON() ([]byte, error) {
	if v.items != nil {
		return json.Marshal(v.items)
	}
	return json.Marshal(v.text)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *ParameterValue) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &v.items)
	}
	return json.Unmarshal(data, &v.text)
}

// given returns the value as --set would give it.
func (v ParameterValue) given() any {
	if v.items != nil {
		return v.items
	}
	return script.Untyped(v.text)
}

// String returns all the value's text.
func (v ParameterValue) String() string { return v.text + strings.Join(v.items, " ") }

// valueOf returns a parameter that a script holds.
func valueOf(value any) ParameterValue {
	switch value := value.(type) {
	case []string:
		return listOf(value)
	case []any:
		return listOf(value)
	}
	return ParameterValue{text: fmt.Sprint(value)}
}

func listOf[T any](items []T) ParameterValue {
	list := ParameterValue{items: make([]string, len(items))}
	for i, item := range items {
		list.items[i] = fmt.Sprint(item)
	}
	return list
}

// shownValue is valueOf without any credentials.
func shownValue(value any) ParameterValue {
	shown := valueOf(value)
	shown.text = location.Redact(shown.text)
	for i, item := range shown.items {
		shown.items[i] = location.Redact(item)
	}
	return shown
}
