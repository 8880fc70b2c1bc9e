package script

import (
	"maps"
	"sync"

	"github.com/runnel-etl/runnel/pkg/expression"
)

type policySettings struct {
	Span    Span
	Default bool           `key:"is_default" doc:"Whether nodes that name no policy use this one."`
	Order   Text           `key:"event_priority_order" required:"true" doc:"The order in which runs are tried, as a list of components."`
	Rules   []ruleSettings `key:"rules" required:"true" min:"1" doc:"The first rule that is true of a run decides."`
}

type ruleSettings struct {
	Command   string `key:"cmd" required:"true" choices:"go,wait,nogo" doc:"Read that run's table, ask again later, or fail the node."`
	Condition Text   `key:"expression" required:"true" doc:"A condition on the run, which is nrs."`
}

// stockPolicy serves scripts that have none. It prefers the current run, then the newest.
var stockPolicy = sync.OnceValue(func() *Policy {
	reporter := NewReporter()
	policy := compilePolicy("stock", policySettings{
		Order: Text{Value: "run_is_current(desc), run_id(desc)"},
		Rules: []ruleSettings{
			{"nogo", Text{Value: "!nrs.run_is_current && nrs.run_status == wfmodel.RunStop"}},
			{"go", Text{Value: "nrs.node_status == wfmodel.NodeBatchSuccess"}},
			{"nogo", Text{Value: "nrs.node_status == wfmodel.NodeBatchFail"}},
			{"wait", Text{Value: "nrs.run_status != wfmodel.RunComplete"}},
		},
	}, ruleScope(nil), reporter)
	if err := reporter.Diagnostics().Err(); err != nil {
		panic(err)
	}
	return policy
})

// policySet is a script's policies.
type policySet struct {
	byName   map[string]*Policy
	fallback *Policy
}

func compilePolicies(declared Map[policySettings], scope expression.Scope, reporter *Reporter) policySet {
	set := policySet{byName: map[string]*Policy{}}
	for _, entry := range declared {
		policy := compilePolicy(entry.Name.Value, entry.Value, scope, reporter)
		set.byName[policy.Name] = policy
		switch {
		case !entry.Value.Default:
		case set.fallback != nil:
			reporter.Errorf(entry.Name.Span, "only one dependency policy can be the default, and %q already is", set.fallback.Name)
		default:
			set.fallback = policy
		}
	}
	if set.fallback == nil {
		set.fallback = stockPolicy()
		if len(declared) > 0 {
			reporter.Errorf(declared[0].Name.Span, "no dependency policy is the default").Hint = `set "is_default" to true in one of them`
		}
	}
	return set
}

func (s policySet) choose(name Text, reporter *Reporter) *Policy {
	if name.Value == "" {
		return s.fallback
	}
	if policy := s.byName[name.Value]; policy != nil {
		return policy
	}
	reporter.Errorf(name.Span, "unknown dependency policy %q", name.Value).suggest(name.Value, maps.Keys(s.byName))
	return s.fallback
}
