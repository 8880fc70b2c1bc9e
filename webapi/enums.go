package webapi

import (
	"reflect"
	"slices"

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

// enums lists the values of the string types of other packages, for the document.
func enums() []enumeration {
	return []enumeration{
		enum("DatasetOperation", dataset.Append, dataset.Replace, dataset.Correct, dataset.Compact, dataset.Rollback, dataset.Drop),
		enum("RunState", run.Running, run.Succeeded, run.Failed, run.Stopped, run.Waiting,
			run.Approved, run.Rejected, run.Superseded, run.Collected),
		enum("NodeState", run.NodePending, run.NodeRunning, run.NodeSucceeded, run.NodeFailed, run.NodeSkipped, run.NodeHeld, run.NodeStopped),
		enum("Outcome", run.OutcomeSucceeded, run.OutcomeFailed, run.OutcomeGaveUp, run.OutcomeCrashed,
			run.OutcomeUnavailable, run.OutcomeReleased, run.OutcomeInterrupted),
		enum("EventKind", run.EventStart, run.EventStop, run.EventResume, run.EventEnd, run.EventPublish, run.EventPin,
			run.EventUnpin, run.EventApprove, run.EventReject, run.EventRelease, run.EventSupersede, run.EventReinstate,
			run.EventHold, run.EventUnhold, run.EventRetire, run.EventImport),
		enum("CheckAction", node.CheckWarns, node.CheckFails, node.CheckAsks),
		enum("Format", inspect.CSV, inspect.NDJSON, inspect.Spreadsheet),
		enum("Role", append(token.Roles(), token.Query)...),
		enum("QueryState", query.Current, query.Waiting, query.RolledBack, query.Stalled, query.Failing),
		enum("NoticeState", run.NoticePending, run.NoticeSent, run.NoticeUndeliverable),
		enum("GateState", run.GatePending, run.GateOpen, run.GateApproved, run.GateRejected, run.GateClosed),
		enum("Prospect", run.Reused, run.Runs, run.Depends, run.Fails, run.LeftOut),
		enum("ChangeKind", run.FileEdited, run.FileAdded, run.FileRemoved),
		enum("Disposal", run.DisposalKept, run.DisposalRetired, run.DisposalDeleted),
		enum("Occasion", script.OnFailure, script.OnWaiting, script.OnSuccess),
		enum("MissedRule", schedule.RunEach, schedule.Merge),
		enum("TickCause", schedule.ByClock, schedule.ByHand, schedule.ByBackfill),
		enum("TickOutcome", schedule.AwaitsFiles, schedule.Running, schedule.AwaitsApproval,
			schedule.Succeeded, schedule.Failed, schedule.NothingNew, schedule.Skipped),
	}
}

type enumeration struct {
	name         string
	values       []any
	own, standIn reflect.Type
}

func enum[T ~string](name string, values ...T) enumeration {
	e := enumeration{name: name, own: reflect.TypeFor[T](), standIn: reflect.TypeFor[standIn[T]]()}
	for _, value := range values {
		e.values = append(e.values, string(value))
	}
	return e
}

func declareEnums(schemas huma.Registry) {
	for _, e := range enums() {
		schemas.RegisterTypeAlias(e.own, e.standIn)
	}
}

// standIn speaks for T, since the library learns a schema only from a type's method.
type standIn[T any] string

// Schema implements huma.SchemaProvider.
func (standIn[T]) Schema(schemas huma.Registry) *huma.Schema {
	all := enums()
	e := all[slices.IndexFunc(all, func(e enumeration) bool { return e.own == reflect.TypeFor[T]() })]
	schema := &huma.Schema{Type: huma.TypeString, Enum: e.values}
	schema.PrecomputeMessages()
	schemas.Map()[e.name] = schema
	return &huma.Schema{Ref: "#/components/schemas/" + e.name}
}
