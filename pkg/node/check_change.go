package node

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/shopspring/decimal"
)

// ChangeSettings bounds how far a figure moves from one good run to the next.
type ChangeSettings struct {
	Of       script.Text   `key:"of" holds:"expression" default:"count()" doc:"A number worked out from aggregates."`
	MaxShare *script.Value `key:"max_share" required:"true" doc:"The largest change, up or down, as a share of the earlier figure: 0.2 is 20%."`
}

func (c *checks) changeCheck(b *Builder, settings *ChangeSettings) *check {
	of, share := strings.TrimSpace(settings.Of.Value), readShare(b, settings.MaxShare)
	m := c.survey.compileWhole(b, settings.Of, column.Type{})
	if m != nil {
		if t := m.outer.Type(); !t.Numeric() {
			b.Errorf(settings.Of.Span, "the expression gives %s, but a number is needed", t)
		}
	}
	return &check{name: fmt.Sprintf("%s changes by at most %s%%", of, share.Shift(2)), judge: func(j *judging, result *CheckResult) error {
		value, _, err := m.evaluate(j.findings)
		if err != nil {
			result.unworkable(err)
			return nil
		}
		result.Of, result.Value = of, describeFigure(value)
		earlier, err := j.recall(of)
		if err == nil {
			result.compare(earlier, share)
		}
		return err
	}}
}

func readShare(b *Builder, value *script.Value) decimal.Decimal {
	if value == nil {
		return decimal.Zero
	}
	const mostPlaces = 18
	share, err := decimal.NewFromString(value.Text)
	if err != nil || share.IsNegative() || max(share.Exponent(), -share.Exponent()) > mostPlaces {
		b.Errorf(value.Span, `"max_share" must be a number from 0 up, such as 0.2 for 20%%`)
		return decimal.Zero
	}
	return share
}

// earlierFigure is what the last good run found. Run is 0 if there is none, and Value empty if it did not look.
type earlierFigure struct {
	Run   int    `json:"run,omitempty"`
	Value string `json:"value,omitempty"`
}

// recall keeps the earlier figure in a stage's plan, so that every replay sees the same one.
func (j *judging) recall(of string) (earlier earlierFigure, err error) {
	sealed, err := j.planner.Run(func() (*Stage, error) {
		output, run, err := j.planner.Previous()
		if err != nil {
			return nil, err
		}
		var found earlierFigure
		if output != nil {
			found.Run = run
			for _, result := range output.Checks {
				if result.Of == of {
					found.Value = result.Value
				}
			}
		}
		return &Stage{Name: recallStage, Batches: []Batch{{Label: of}}, Detail: Detail(found), Auxiliary: true}, nil
	})
	if err != nil {
		return earlier, err
	}
	err = json.Unmarshal(sealed.Stage.Detail, &earlier)
	return earlier, err
}

func (r *CheckResult) compare(earlier earlierFigure, share decimal.Decimal) {
	r.Message = r.Of + " is " + r.Value
	now, nowErr := decimal.NewFromString(r.Value)
	then, thenErr := decimal.NewFromString(earlier.Value)
	switch {
	case nowErr != nil:
		r.Message += ", which is not a number"
	case earlier.Run == 0:
		r.Passed, r.Message = true, r.Message+"; there is no earlier good run to compare with"
	case thenErr != nil:
		r.Passed, r.Message = true, r.Message+fmt.Sprintf("; run %d has no such figure to compare with", earlier.Run)
	default:
		change := now.Sub(then)
		r.Passed = change.Abs().LessThanOrEqual(then.Abs().Mul(share))
		if r.Message += fmt.Sprintf(", and was %s in run %d", earlier.Value, earlier.Run); !then.IsZero() {
			r.Message += fmt.Sprintf(": a change of %s%%", change.Shift(2).DivRound(then.Abs(), 2))
		}
	}
}
