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
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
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

func newAPI(mux *http.ServeMux) huma.API {
	configureHuma()
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	declareEnum[run.State, runStates](schemas)
	declareEnum[run.NodeState, nodeStates](schemas)
	declareEnum[run.Outcome, outcomes](schemas)
	declareEnum[run.EventKind, eventKinds](schemas)
	declareEnum[node.CheckAction, checkActions](schemas)
	declareEnum[inspect.Format, formats](schemas)
	declareEnum[token.Role, roles](schemas)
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

func declareEnum[T any, Values huma.SchemaProvider](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[Values]())
}

// enum returns a reference to a named set of strings.
func enum[T ~string](schemas huma.Registry, name string, values ...T) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	schema.PrecomputeMessages()
	schemas.Map()[name] = schema
	return &huma.Schema{Ref: "#/components/schemas/" + name}
}

// These give the values of other packages' string types.
type (
	runStates    string
	nodeStates   string
	outcomes     string
	eventKinds   string
	checkActions string
	formats      string
	roles        string
)

func (runStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "RunState", run.Running, run.Succeeded, run.Failed, run.Stopped, run.Waiting, run.Collected)
}

func (nodeStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "NodeState", run.NodePending, run.NodeRunning, run.NodeSucceeded, run.NodeFailed, run.NodeSkipped, run.NodeStopped)
}

func (outcomes) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Outcome", run.OutcomeSucceeded, run.OutcomeFailed, run.OutcomeGaveUp, run.OutcomeCrashed,
		run.OutcomeUnavailable, run.OutcomeReleased, run.OutcomeInterrupted)
}

func (eventKinds) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "EventKind", run.EventStart, run.EventStop, run.EventResume, run.EventEnd, run.EventPublish, run.EventPin)
}

func (checkActions) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "CheckAction", node.CheckWarns, node.CheckFails, node.CheckAsks)
}

func (formats) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Format", inspect.CSV, inspect.NDJSON, inspect.Spreadsheet)
}

func (roles) Schema(r huma.Registry) *huma.Schema { return enum(r, "Role", token.Roles()...) }
