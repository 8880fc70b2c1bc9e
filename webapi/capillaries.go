package webapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// These are the routes of Capillaries' web API that automation uses, with its replies.

const (
	capillariesPrefix = "/ks/"
	capillariesLayout = "2006-01-02T15:04:05.000-0700"
)

type capillariesReply[T any] struct {
	Data  T      `json:"data"`
	Error string `json:"error"`
}

type capillariesLifespan struct {
	RunID            int              `json:"run_id"`
	FinalStatus      script.RunStatus `json:"final_status"`
	Start            time.Time        `json:"start_ts"`
	StartComment     string           `json:"start_comment"`
	Completed        time.Time        `json:"completed_ts"`
	CompletedComment string           `json:"completed_comment"`
	Stopped          time.Time        `json:"stopped_ts"`
	StoppedComment   string           `json:"stopped_comment"`
}

type capillariesKeyspace struct {
	Lifespans []capillariesLifespan `json:"run_lifespans"`
	Nodes     []capillariesNode     `json:"nodes"`
}

type capillariesNode struct {
	Name        string              `json:"node_name"`
	Description string              `json:"node_desc"`
	Statuses    []capillariesStatus `json:"node_statuses"`
}

type capillariesStatus struct {
	RunID  int               `json:"run_id"`
	Status script.NodeStatus `json:"status"`
	At     string            `json:"ts"`
}

// CapillariesStart says what to run.
type CapillariesStart struct {
	Script      string `json:"script_url"`
	Parameters  string `json:"script_params_url" required:"false"`
	StartNodes  string `json:"start_nodes" required:"false"`
	Description string `json:"run_description" required:"false"`
}

type capillariesRun struct {
	RunID int `json:"run_id"`
}

type capillariesProperties struct {
	RunID int `json:"run_id"`
	CapillariesStart
	AffectedNodes string `json:"affected_nodes"`
}

type capillariesHistory struct {
	Properties capillariesProperties `json:"run_props"`
	Lifespan   capillariesLifespan   `json:"run_lifespan"`
	Events     []capillariesEvent    `json:"node_history"`
}

type capillariesEvent struct {
	At      time.Time         `json:"ts"`
	RunID   int               `json:"run_id"`
	Node    string            `json:"script_node"`
	Batch   int               `json:"written_by_batch_idx"`
	Status  script.NodeStatus `json:"status"`
	Comment string            `json:"comment"`
}

func (s *Server) capillariesRoutes() {
	const keyspace, oneRun = capillariesPrefix + "{keyspace}", capillariesPrefix + "{keyspace}/run/{run}"
	adapt(s, route{id: "capillariesGetKeyspace", pattern: "GET " + keyspace, role: token.Viewer, summary: "Give a keyspace's runs and nodes"}, s.capillariesKeyspace)
	adapt(s, route{id: "capillariesStartRun", pattern: "POST " + keyspace + "/run", role: token.Operator, summary: "Start a run"}, s.capillariesStart)
	adapt(s, route{id: "capillariesGetNodeHistory", pattern: "GET " + oneRun + "/node_history", role: token.Viewer, summary: "Give a run's history"}, s.capillariesHistory)
	adapt(s, route{id: "capillariesStopRun", pattern: "DELETE " + oneRun, role: token.Operator, summary: "Stop a run"},
		func(ctx context.Context, ref run.Ref, body *Remark) (any, error) {
			return nil, s.engine.Stop(ctx, ref, actor(ctx, body.Comment))
		})
	adapt(s, route{id: "capillariesDropKeyspace", pattern: "DELETE " + keyspace, role: token.Admin, slow: true, summary: "Drop a keyspace"},
		func(ctx context.Context, ref run.Ref, _ *nothing) (any, error) {
			return nil, s.engine.Drop(ctx, ref.Keyspace, actor(ctx, ""))
		})
}

// adapt registers a route that answers as Capillaries does: any failure, but for the lack of a role, is status 500.
func adapt[In, Out any](s *Server, r route, handler func(context.Context, run.Ref, *In) (Out, error)) {
	describeAdapted[In, Out](s, r)
	s.mux.HandleFunc(r.pattern, func(reply http.ResponseWriter, request *http.Request) {
		ctx, cancel := context.WithTimeout(request.Context(), r.timeout())
		defer cancel()
		status, answer := http.StatusOK, capillariesReply[any]{}
		var body In
		if err := requireRole(ctx, r.role); err != nil {
			status, answer.Error = http.StatusForbidden, err.Error()
		} else if ref, err := readAdapted(reply, request, &body); err != nil {
			status, answer.Error = http.StatusInternalServerError, err.Error()
		} else if answer.Data, err = handler(ctx, ref, &body); err != nil {
			status, answer = http.StatusInternalServerError, capillariesReply[any]{Error: s.explain(ctx, r.id, err).Detail}
		}
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(status)
		_ = writeJSON(reply, answer)
	})
}

func describeAdapted[In, Out any](s *Server, r route) {
	asJSON := func(schema *huma.Schema) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: schema}}
	}
	r.content = asJSON(schemaOf[capillariesReply[Out]](s))
	operation := s.operation(r)
	operation.Tags = []string{"capillaries"}
	operation.Responses["500"] = &huma.Response{Description: "A failure", Content: asJSON(schemaOf[capillariesReply[any]](s))}
	for _, name := range []string{"keyspace", "run"} {
		if strings.Contains(r.pattern, "{"+name+"}") {
			operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: schemaOf[string](s)})
		}
	}
	if _, bodiless := any(new(In)).(*nothing); !bodiless {
		operation.RequestBody = &huma.RequestBody{Content: asJSON(schemaOf[In](s))}
	}
	s.api.OpenAPI().AddOperation(&operation)
}

func readAdapted(reply http.ResponseWriter, request *http.Request, body any) (ref run.Ref, err error) {
	ref.Keyspace = request.PathValue("keyspace")
	if ref.Number, err = strconv.Atoi(cmp.Or(request.PathValue("run"), "0")); err != nil {
		return ref, errors.New("a run's id is a number")
	}
	if err := json.NewDecoder(http.MaxBytesReader(reply, request.Body, maxBodyBytes)).Decode(body); err != nil && !errors.Is(err, io.EOF) {
		return ref, fmt.Errorf("read the request's body: %w", err)
	}
	return ref, nil
}

func lifespanOf(r run.Summary) capillariesLifespan {
	lifespan := capillariesLifespan{
		RunID: r.Number, FinalStatus: r.State.Code(), Start: r.Started, StartComment: r.Description,
		Completed: r.Ended, Stopped: r.Stopped, StoppedComment: r.StoppedBy.Comment,
	}
	if !r.Ended.IsZero() {
		lifespan.CompletedComment = string(r.State)
	}
	return lifespan
}

func (s *Server) capillariesKeyspace(ctx context.Context, ref run.Ref, _ *nothing) (keyspace capillariesKeyspace, err error) {
	runs, err := s.engine.Runs(ctx, ref.Keyspace, 0, 0)
	if err != nil {
		return keyspace, err
	}
	statuses, err := s.statuses(ctx, runs)
	if err != nil {
		return keyspace, err
	}
	rows := map[string]int{}
	for i, n := range nodesOf(statuses) {
		rows[n.Name], keyspace.Nodes = i, append(keyspace.Nodes, capillariesNode{Name: n.Name, Description: n.Description})
	}
	for position, status := range slices.Backward(statuses) {
		keyspace.Lifespans = append(keyspace.Lifespans, lifespanOf(status.Summary))
		for i := range keyspace.Nodes {
			keyspace.Nodes[i].Statuses = append(keyspace.Nodes[i].Statuses, capillariesStatus{RunID: status.Number, At: time.Time{}.Format(capillariesLayout)})
		}
		for _, n := range status.Nodes {
			cell := &keyspace.Nodes[rows[n.Name]].Statuses[len(statuses)-1-position]
			cell.Status, cell.At = n.State.Code(), cmp.Or(n.Ended, n.Started).Format(capillariesLayout)
		}
	}
	return keyspace, nil
}

func (s *Server) capillariesStart(ctx context.Context, ref run.Ref, body *CapillariesStart) (capillariesRun, error) {
	started, err := s.startRun(ctx, &startInput{InKeyspace{ref.Keyspace}, StartRequest{
		ScriptRequest: ScriptRequest{Script: body.Script, ParametersFile: body.Parameters},
		Start:         strings.Split(body.StartNodes, ","), Description: body.Description,
	}})
	return capillariesRun{started.Run.Number}, err
}

func (s *Server) capillariesHistory(ctx context.Context, ref run.Ref, _ *nothing) (history capillariesHistory, err error) {
	status, err := s.engine.Status(ctx, ref)
	if err != nil {
		return history, err
	}
	var affected []string
	for _, n := range status.Nodes {
		affected = append(affected, n.Name)
	}
	for _, change := range status.NodeChanges() {
		history.Events = append(history.Events, capillariesEvent{At: change.At, RunID: ref.Number, Node: change.Node, Status: change.Status, Comment: change.Comment})
	}
	start := CapillariesStart{Script: status.Script, Parameters: status.ParametersFile, StartNodes: strings.Join(status.StartNodes, ","), Description: status.Description}
	history.Properties, history.Lifespan = capillariesProperties{ref.Number, start, strings.Join(affected, ",")}, lifespanOf(status.Summary)
	return history, nil
}
