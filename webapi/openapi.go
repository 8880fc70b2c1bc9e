package webapi

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/runnel-etl/runnel/pkg/query"
)

const documentPath = "/openapi.json"

// configureHuma sets what the library keeps in variables of its own.
var configureHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	huma.NewError = newValidationProblem
})

// writeJSON is encoding/json, except that an empty list or map is never null.
func writeJSON(out io.Writer, value any) error {
	return jsonv2.MarshalWrite(out, value, jsonv1.DefaultOptionsV1(), jsonv2.FormatNilSliceAsNull(false), jsonv2.FormatNilMapAsNull(false))
}

// rawJSON is a reply that is JSON already.
type rawJSON []byte

// MarshalJSON implements json.Marshaler.
func (r rawJSON) MarshalJSON() ([]byte, error) { return r, nil }

// Schema implements huma.SchemaProvider.
func (rawJSON) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// schemaName keeps package query's short names, such as Status, apart from those of runs.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == reflect.TypeFor[query.Status]().PkgPath() {
		return "Query" + t.Name()
	}
	return huma.DefaultSchemaNamer(t, hint)
}

func newAPI(mux *http.ServeMux) huma.API {
	configureHuma()
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	declareEnums(schemas)
	return humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Runnel", Version: "1", Description: "Start, watch, inspect and approve runs."},
			Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
				"token": {Type: "http", Scheme: "bearer", Description: "A token, or in a browser the cookie that login sets."},
			}},
		},
		Formats:                      map[string]huma.Format{"application/json": {Marshal: writeJSON, Unmarshal: json.Unmarshal}},
		DefaultFormat:                "application/json",
		RejectUnknownQueryParameters: true, // A misspelled filter must not return every row.
	})
}

func (s *Server) serveDocument() error {
	document, err := json.MarshalIndent(s.api.OpenAPI(), "", "  ")
	document = append(document, '\n')
	s.mux.HandleFunc("GET "+documentPath, func(reply http.ResponseWriter, _ *http.Request) {
		reply.Header().Set("Content-Type", "application/json")
		_, _ = reply.Write(document)
	})
	return err
}
