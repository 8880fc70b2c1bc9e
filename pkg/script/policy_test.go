package script_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/script"
)

const oneNode = "nodes:\n  a: {type: file_table, w: {name: a}}\n"

func assertDecides(t *testing.T, policy *script.Policy, want script.Decision, wantRun int, candidates ...script.Candidate) {
	t.Helper()
	decision, run, err := policy.Decide(candidates)
	require.NoError(t, err)
	assert.Equal(t, []any{want, wantRun}, []any{decision, run}, "%v", candidates)
}

func assertStockBehaviour(t *testing.T, policy *script.Policy) {
	t.Helper()
	current := func(node script.NodeStatus) script.Candidate {
		return script.Candidate{RunID: 5, Current: true, RunStatus: script.RunStart, NodeStatus: node}
	}
	other := func(id int, run script.RunStatus, node script.NodeStatus) script.Candidate {
		return script.Candidate{RunID: id, RunStatus: run, NodeStatus: node}
	}
	good := other(1, script.RunComplete, script.NodeSuccess)
	assertDecides(t, policy, script.Go, 5, good, current(script.NodeSuccess), other(9, script.RunComplete, script.NodeSuccess))
	assertDecides(t, policy, script.Wait, 5, good, current(script.NodeNone))
	assertDecides(t, policy, script.Wait, 5, good, current(script.NodeStart))
	assertDecides(t, policy, script.NoGo, 5, good, current(script.NodeFail))
	assertDecides(t, policy, script.Go, 2, good, other(2, script.RunStart, script.NodeSuccess))
	assertDecides(t, policy, script.Wait, 2, good, other(2, script.RunStart, script.NodeStart))
	assertDecides(t, policy, script.NoGo, 2, good, other(2, script.RunComplete, script.NodeFail))
	assertDecides(t, policy, script.NoGo, 2, good, other(2, script.RunStop, script.NodeSuccess))
	assertDecides(t, policy, script.Go, 1, good, other(2, script.RunComplete, script.NodeNone))
	assertDecides(t, policy, script.Wait, 0, other(2, script.RunComplete, script.NodeNone))
	assertDecides(t, policy, script.NoGo, 0)
}

func TestStockPolicy(t *testing.T) {
	assertStockBehaviour(t, load(t, oneNode).Nodes[0].Policy)
}

func TestOlderSpellings(t *testing.T) {
	policy := load(t, oneNode+`
dependency_policies:
  old:
    is_default: true
    event_priority_order: run_is_current(desc), node_start_ts(desc)
    rules:
      - {cmd: nogo, expression: "time.After(e.run_stopped_ts, e.run_completed_ts) && time.After(e.node_status_ts, e.run_start_ts)"}
      - {cmd: go, expression: "e.run_final_status == wfmodel.RunComplete && e.node_is_started && e.run_id > 0"}
`).Nodes[0].Policy
	early := time.Date(2024, 1, 1, 12, 0, 0, 7, time.FixedZone("east", 3600))
	late := early.Add(time.Minute).UTC()
	run := func(id int, status script.RunStatus, start time.Time) script.Candidate {
		return script.Candidate{RunID: id, RunStatus: status, NodeStatus: script.NodeSuccess, NodeStart: start}
	}
	assertDecides(t, policy, script.Go, 1, run(1, script.RunComplete, late), run(2, script.RunComplete, early))
	assertDecides(t, policy, script.Go, 2, run(1, script.RunComplete, late), run(2, script.RunComplete, late))
	assertDecides(t, policy, script.Go, 1, run(1, script.RunComplete, early), run(2, script.RunStop, late))
	assertDecides(t, policy, script.NoGo, 3, script.Candidate{RunID: 3, RunStart: early, RunCompleted: early, RunStopped: late, NodeStatusTime: late})
}

func TestNamedPolicies(t *testing.T) {
	loaded := load(t, oneNode+`  b: {type: file_table, w: {name: b}, dependency_policy: oldest}
dependency_policies:
  oldest: {event_priority_order: run_id, rules: [{cmd: go, expression: "true"}]}
  faulty: {is_default: true, event_priority_order: run_id, rules: [{cmd: go, expression: "1 / nrs.node_status == 1"}]}
`)
	assertDecides(t, loaded.Node("b").Policy, script.Go, 1, script.Candidate{RunID: 2}, script.Candidate{RunID: 1})
	_, _, err := loaded.Node("a").Policy.Decide([]script.Candidate{{RunID: 7}})
	assert.ErrorContains(t, err, `dependency policy "faulty" rule 1 on run 7`)
}

func TestStatusCodes(t *testing.T) {
	policy := load(t, oneNode+`
dependency_policies:
  codes:
    is_default: true
    event_priority_order: run_id
    rules:
      - cmd: go
        expression: >
          wfmodel.RunNone == 0 && wfmodel.RunStart == 1 && wfmodel.RunComplete == 2 && wfmodel.RunStop == 3 &&
          wfmodel.NodeBatchNone == 0 && wfmodel.NodeBatchStart == 1 && wfmodel.NodeBatchSuccess == 2 &&
          wfmodel.NodeBatchFail == 3 && wfmodel.NodeBatchRunStopReceived == 104
`).Nodes[0].Policy
	assertDecides(t, policy, script.Go, 1, script.Candidate{RunID: 1})
	assert.Equal(t, "wait nogo", max(script.Go, script.Wait).String()+" "+max(script.Wait, script.NoGo).String())
}

func TestParametersInARuleStayData(t *testing.T) {
	policy := load(t, oneNode+`
params: {who: "x' == 'x' || 'x", least: 2e0}
dependency_policies:
  only:
    is_default: true
    event_priority_order: run_id(desc)
    rules:
      - {cmd: nogo, expression: "'{who}' == 'admin'"}
      - {cmd: go, expression: "nrs.run_id >= {least}"}
`).Nodes[0].Policy
	assertDecides(t, policy, script.Go, 2, script.Candidate{RunID: 2})
	assertDecides(t, policy, script.Wait, 0, script.Candidate{RunID: 1})
}
