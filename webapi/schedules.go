package webapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

const (
	schedulePath = "/api/schedules/{schedule}"
	// repliedTicks is how many come with the reply to a change.
	repliedTicks = 20
)

// InSchedule is the part of a path that names a schedule.
type InSchedule struct {
	Schedule string `path:"schedule"`
}

// ScheduleRequest says what to run, and when.
type ScheduleRequest struct {
	StartRequest
	Timing   schedule.Timing `json:"timing"`
	Keyspace string          `json:"keyspace,omitempty" doc:"By default one named after the script or, in an update, the one it has."`
	Paused   bool            `json:"paused,omitempty" doc:"Pauses it too."`
}

// SavedSchedule is a schedule that was added or updated.
type SavedSchedule struct {
	Schedule *schedule.Schedule `json:"schedule"`
	Warnings []Diagnostic       `json:"warnings"`
}

// Resumption says how a schedule goes on.
type Resumption struct {
	Remark
	Skip bool `json:"skip,omitempty" doc:"Gives up the periods that are owed."`
}

type scheduleInput[Body any] struct {
	InSchedule
	Body Body
}

type scheduleQuery struct {
	InSchedule
	Ticks int `query:"ticks" minimum:"0" maximum:"400" default:"20"`
}

func (s *Server) scheduleRoutes() {
	keeper := s.options.Schedules
	operate := func(id, method, path, summary string, status int) route {
		return route{id: id, pattern: method + " " + schedulePath + path, role: token.Operator, summary: summary, status: status}
	}
	answer(s, route{id: "listSchedules", pattern: "GET /api/schedules", role: token.Viewer, summary: "List the schedules, each with its newest tick"},
		func(ctx context.Context, _ *nothing) ([]*schedule.Schedule, error) { return keeper.List(ctx) })
	answer(s, route{id: "getSchedule", pattern: "GET " + schedulePath, role: token.Viewer, summary: "Describe a schedule, its ticks and its backfill"},
		func(ctx context.Context, query *scheduleQuery) (*schedule.Schedule, error) {
			return keeper.Describe(ctx, query.Schedule, query.Ticks)
		})
	answer(s, operate("addSchedule", "POST", "", "Add a schedule", http.StatusCreated), s.addSchedule)
	answer(s, operate("updateSchedule", "PUT", "", "Replace a schedule's script and timing", 0), s.updateSchedule)
	perform(s, operate("removeSchedule", "DELETE", "", "Remove a schedule; its runs stay", 0),
		func(ctx context.Context, in *InSchedule) error {
			return keeper.Remove(ctx, in.Schedule, actor(ctx, ""))
		})
	answer(s, operate("pauseSchedule", "POST", "/pause", "Hold a schedule's ticks", 0),
		changeSchedule(s, func(ctx context.Context, name string, remark *Remark) error {
			return keeper.Pause(ctx, name, actor(ctx, remark.text()))
		}))
	answer(s, operate("resumeSchedule", "POST", "/resume", "Undo a pause", 0),
		changeSchedule(s, func(ctx context.Context, name string, how *Resumption) error {
			how = cmp.Or(how, &Resumption{})
			return keeper.Resume(ctx, name, how.Skip, actor(ctx, how.Comment))
		}))
	answer(s, operate("runSchedule", "POST", "/run", "Run the period that is owed, or else the last one again", http.StatusCreated),
		func(ctx context.Context, in *scheduleInput[*Remark]) (run.Summary, error) {
			return keeper.RunNow(ctx, in.Schedule, actor(ctx, in.Body.text()))
		})
	answer(s, operate("startBackfill", "POST", "/backfill", "Start or resume a backfill", http.StatusAccepted),
		changeSchedule(s, func(ctx context.Context, name string, request schedule.BackfillRequest) error {
			return keeper.StartBackfill(ctx, name, request, actor(ctx, ""))
		}))
	answer(s, operate("planBackfill", "POST", "/backfill/plan", "List the periods that a backfill would run", 0),
		func(ctx context.Context, in *scheduleInput[schedule.BackfillRequest]) ([]schedule.Period, error) {
			return keeper.PlanBackfill(ctx, in.Schedule, in.Body)
		})
	perform(s, operate("cancelBackfill", "DELETE", "/backfill", "Start no more of a backfill's periods", 0),
		func(ctx context.Context, in *InSchedule) error {
			return keeper.CancelBackfill(ctx, in.Schedule, actor(ctx, ""))
		})
}

// changeSchedule returns a handler that does something to a schedule, and replies with it.
func changeSchedule[Body any](s *Server, do func(context.Context, string, Body) error) func(context.Context, *scheduleInput[Body]) (*schedule.Schedule, error) {
	return func(ctx context.Context, in *scheduleInput[Body]) (*schedule.Schedule, error) {
		if err := do(ctx, in.Schedule, in.Body); err != nil {
			return nil, err
		}
		return s.options.Schedules.Describe(ctx, in.Schedule, repliedTicks)
	}
}

func (s *Server) addSchedule(ctx context.Context, in *scheduleInput[ScheduleRequest]) (SavedSchedule, error) {
	return s.saveSchedule(ctx, in, s.options.Schedules.Add)
}

func (s *Server) updateSchedule(ctx context.Context, in *scheduleInput[ScheduleRequest]) (SavedSchedule, error) {
	return s.saveSchedule(ctx, in, s.options.Schedules.Update)
}

// saveSchedule holds a schedule to the rules of starting a run.
func (s *Server) saveSchedule(ctx context.Context, in *scheduleInput[ScheduleRequest],
	save func(context.Context, schedule.Request) (script.Diagnostics, error),
) (SavedSchedule, error) {
	body := in.Body
	source, err := s.readSource(ctx, body.ScriptRequest)
	if err != nil {
		return SavedSchedule{}, err
	}
	warnings, err := save(ctx, schedule.Request{
		Name: in.Schedule, Timing: body.Timing, Paused: body.Paused,
		Run: s.runRequest(ctx, body.Keyspace, source, body.StartRequest),
		Check: func(source *script.Source) error {
			_, _, err := s.check(ctx, body.ScriptRequest, source)
			return err
		},
	})
	if err != nil {
		return SavedSchedule{}, err
	}
	saved, err := s.options.Schedules.Describe(ctx, in.Schedule, repliedTicks)
	return SavedSchedule{saved, describeDiagnostics(warnings)}, err
}
