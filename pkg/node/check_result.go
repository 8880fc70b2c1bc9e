package node

import "strings"

// CheckAction says what follows when a check does not pass.
type CheckAction string

// The actions.
const (
	// CheckWarns only reports it.
	CheckWarns CheckAction = "warn"
	// CheckFails fails the node. Its tables can still be looked at.
	CheckFails CheckAction = "fail"
	// CheckAsks holds back all that follows the node until an operator approves.
	CheckAsks CheckAction = "approve"
)

// CheckResult is the verdict of one of a node's checks.
type CheckResult struct {
	Name   string      `json:"name"`
	Action CheckAction `json:"action"`
	Passed bool        `json:"passed"`
	// Message gives the figures that were found.
	Message string `json:"message"`
	// FailingRows counts the rows at fault, and Side names the side table that keeps them.
	FailingRows int64  `json:"failing_rows,omitempty"`
	Side        string `json:"side,omitempty"`
	// Of and Value are the expression and the figure of a check on change, for the next run to compare with.
	Of    string `json:"of,omitempty"`
	Value string `json:"value,omitempty"`
}

// unworkable fails a check whose figures have no result, as in a division by zero.
func (r *CheckResult) unworkable(err error) {
	r.Passed, r.Message = false, strings.TrimPrefix(r.Message+"; it cannot be worked out: "+err.Error(), "; ")
}

// Unpassed returns the checks with that action that did not pass.
func (o *Output) Unpassed(action CheckAction) (checks []CheckResult) {
	for _, check := range o.Checks {
		if !check.Passed && check.Action == action {
			checks = append(checks, check)
		}
	}
	return checks
}
