package webapi

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// declareEnums tells the document which values the string types of other packages have.
func declareEnums(schemas huma.Registry) {
	declareEnum[dataset.Operation, datasetOperations](schemas)
	declareEnum[run.State, runStates](schemas)
	declareEnum[run.NodeState, nodeStates](schemas)
	declareEnum[run.Outcome, outcomes](schemas)
	declareEnum[run.EventKind, eventKinds](schemas)
	declareEnum[node.CheckAction, checkActions](schemas)
	declareEnum[inspect.Format, formats](schemas)
	declareEnum[token.Role, roles](schemas)
	declareEnum[query.State, queryStates](schemas)
	declareEnum[run.NoticeState, noticeStates](schemas)
	declareEnum[run.GateState, gateStates](schemas)
	declareEnum[run.Prospect, prospects](schemas)
	declareEnum[run.ChangeKind, changeKinds](schemas)
	declareEnum[run.Disposal, disposals](schemas)
	declareEnum[script.Occasion, occasions](schemas)
	declareEnum[schedule.MissedRule, missedRules](schemas)
	declareEnum[schedule.TickCause, tickCauses](schemas)
	declareEnum[schedule.TickOutcome, tickOutcomes](schemas)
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

// The library learns a schema only from a type's method.
type (
	runStates    string
	nodeStates   string
	outcomes     string
	eventKinds   string
	checkActions string
	formats      string
	roles        string
	queryStates  string
	noticeStates string
	gateStates   string
	prospects    string
	changeKinds  string
	disposals    string
	occasions    string
	missedRules  string
	tickCauses   string
	tickOutcomes string
)

func (runStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "RunState", run.Running, run.Succeeded, run.Failed, run.Stopped, run.Waiting,
		run.Approved, run.Rejected, run.Superseded, run.Collected)
}

func (nodeStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "NodeState", run.NodePending, run.NodeRunning, run.NodeSucceeded, run.NodeFailed, run.NodeSkipped, run.NodeHeld, run.NodeStopped)
}

func (outcomes) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Outcome", run.OutcomeSucceeded, run.OutcomeFailed, run.OutcomeGaveUp, run.OutcomeCrashed,
		run.OutcomeUnavailable, run.OutcomeReleased, run.OutcomeInterrupted)
}

func (eventKinds) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "EventKind", run.EventStart, run.EventStop, run.EventResume, run.EventEnd, run.EventPublish, run.EventPin,
		run.EventUnpin, run.EventApprove, run.EventReject, run.EventRelease, run.EventSupersede, run.EventReinstate,
		run.EventHold, run.EventUnhold, run.EventRetire, run.EventImport)
}

func (checkActions) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "CheckAction", node.CheckWarns, node.CheckFails, node.CheckAsks)
}

func (formats) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Format", inspect.CSV, inspect.NDJSON, inspect.Spreadsheet)
}

func (roles) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Role", append(token.Roles(), token.Query)...)
}

func (queryStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "QueryState", query.Current, query.Waiting, query.RolledBack, query.Stalled, query.Failing)
}

func (noticeStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "NoticeState", run.NoticePending, run.NoticeSent, run.NoticeUndeliverable)
}

func (gateStates) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "GateState", run.GatePending, run.GateOpen, run.GateApproved, run.GateRejected, run.GateClosed)
}

func (prospects) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Prospect", run.Reused, run.Runs, run.Depends, run.Fails, run.LeftOut)
}

func (changeKinds) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "ChangeKind", run.FileEdited, run.FileAdded, run.FileRemoved)
}

type datasetOperations string

func (datasetOperations) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "DatasetOperation", dataset.Append, dataset.Replace, dataset.Correct, dataset.Compact, dataset.Rollback, dataset.Drop)
}

func (disposals) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Disposal", run.DisposalKept, run.DisposalRetired, run.DisposalDeleted)
}

func (occasions) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "Occasion", script.OnFailure, script.OnWaiting, script.OnSuccess)
}

func (missedRules) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "MissedRule", schedule.RunEach, schedule.Merge)
}

func (tickCauses) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "TickCause", schedule.ByClock, schedule.ByHand, schedule.ByBackfill)
}

func (tickOutcomes) Schema(r huma.Registry) *huma.Schema {
	return enum(r, "TickOutcome", schedule.AwaitsFiles, schedule.Running, schedule.AwaitsApproval,
		schedule.Succeeded, schedule.Failed, schedule.NothingNew, schedule.Skipped)
}
