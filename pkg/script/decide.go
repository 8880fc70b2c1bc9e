package script

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
)

// Decision is what a policy says about one input. Of a node's inputs, the greatest decision stands.
type Decision int

// The decisions.
const (
	// Go means that the table can be read.
	Go Decision = iota
	// Wait means to ask again later.
	Wait
	// NoGo means that the node fails.
	NoGo
)

var decisionNames = []string{Go: "go", Wait: "wait", NoGo: "nogo"}

// String returns the decision as a rule spells it.
func (d Decision) String() string { return decisionNames[d] }

// Candidate is a run that affects the node that produces an input. Times are zero until they happen.
type Candidate struct {
	RunID int
	// Current is true of the run that is asking.
	Current    bool
	RunStatus  RunStatus
	NodeStatus NodeStatus

	RunStart, RunCompleted, RunStopped time.Time
	NodeStart, NodeStatusTime          time.Time
}

// variables are what a policy sees of a candidate. Those after the first four are older spellings.
var variables = []struct {
	name   string
	typed  column.Type
	lookUp func(Candidate) any
}{
	{"run_id", column.Int, func(c Candidate) any { return int64(c.RunID) }},
	{"run_is_current", column.Bool, func(c Candidate) any { return c.Current }},
	{"run_status", column.Int, func(c Candidate) any { return int64(c.RunStatus) }},
	{"node_status", column.Int, func(c Candidate) any { return int64(c.NodeStatus) }},
	{"run_final_status", column.Int, func(c Candidate) any { return int64(c.RunStatus) }},
	{"node_is_started", column.Bool, func(c Candidate) any { return c.NodeStatus != NodeNone || !c.NodeStart.IsZero() }},
	{"run_start_ts", column.Datetime, func(c Candidate) any { return asStored(c.RunStart) }},
	{"run_completed_ts", column.Datetime, func(c Candidate) any { return asStored(c.RunCompleted) }},
	{"run_stopped_ts", column.Datetime, func(c Candidate) any { return asStored(c.RunStopped) }},
	{"node_start_ts", column.Datetime, func(c Candidate) any { return asStored(c.NodeStart) }},
	{"node_status_ts", column.Datetime, func(c Candidate) any { return asStored(c.NodeStatusTime) }},
}

func asStored(instant time.Time) time.Time { return instant.UTC().Truncate(time.Millisecond) }

var candidateSchema = func() (schema column.Schema) {
	for _, variable := range variables {
		schema = append(schema, column.Field{Name: variable.name, Type: variable.typed})
	}
	return schema
}()

// Policy chooses the run whose copy of a table a node reads. It is safe for concurrent use.
type Policy struct {
	Name string

	order column.Key
	rules []rule
}

func compilePolicy(name string, settings policySettings, scope expression.Scope, reporter *Reporter) *Policy {
	policy := &Policy{Name: name, order: parseOrder(settings.Order, reporter)}
	for _, declared := range settings.Rules {
		policy.rules = append(policy.rules, compileRule(declared, scope, reporter))
	}
	return policy
}

func parseOrder(order Text, reporter *Reporter) column.Key {
	if !order.Present() {
		return nil
	}
	key, err := column.ParseKey(order.Value, candidateSchema)
	if unknown, ok := errors.AsType[*column.UnknownFieldError](err); ok {
		at := order.Part(strings.Index(order.Value, unknown.Name), len(unknown.Name))
		reporter.Errorf(at, "event_priority_order: %v", err).suggest(unknown.Name, slices.Values(candidateSchema.Names()))
	} else if err != nil {
		reporter.Errorf(order.Span, "event_priority_order: %v", err)
	}
	return key
}

// Decide tries the candidates in the policy's order, the newest first among
// equals, and for each its rules. It returns what the first true rule says, and
// of which run. The run is 0 if no rule was true, which means Wait, or if there
// are no candidates, which means NoGo: the input was never produced.
func (p *Policy) Decide(candidates []Candidate) (decision Decision, runID int, err error) {
	if len(candidates) == 0 {
		return NoGo, 0, nil
	}
	for _, row := range p.rank(candidates) {
		candidate := asBatch(candidates[row : row+1])
		for i, rule := range p.rules {
			holds, err := rule.holds(candidate)
			if err != nil {
				return NoGo, 0, fmt.Errorf("dependency policy %q rule %d on run %d: %w", p.Name, i+1, candidates[row].RunID, err)
			}
			if holds {
				return rule.decision, candidates[row].RunID, nil
			}
		}
	}
	return Wait, 0, nil
}

func asBatch(candidates []Candidate) *column.Batch {
	batch := column.NewBatch(candidateSchema, candidateSchema.All())
	batch.Rows = len(candidates)
	for i, variable := range variables {
		for _, candidate := range candidates {
			batch.Columns[i].AppendValue(variable.lookUp(candidate))
		}
	}
	return batch
}

func (p *Policy) rank(candidates []Candidate) []int {
	keys := p.order.NewEncoder().Encode(asBatch(candidates))
	rows := make([]int, len(candidates))
	for row := range rows {
		rows[row] = row
	}
	slices.SortFunc(rows, func(a, b int) int {
		return cmp.Or(bytes.Compare(keys.Text(a), keys.Text(b)), cmp.Compare(candidates[b].RunID, candidates[a].RunID))
	})
	return rows
}
