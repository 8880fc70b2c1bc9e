package script

import (
	"errors"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

type rule struct{ decision Decision }

func compileRule(settings ruleSettings, _ *Reporter) rule {
	return rule{Decision(slices.Index(decisionNames, settings.Command))}
}

func (r rule) holds(*column.Batch, int) (bool, error) { return false, errors.ErrUnsupported }

// Expression reports the mistakes that compiling the expression in text gave.
func (r *Reporter) Expression(text Text, err error) {
	if err != nil {
		r.Errorf(text.Span, "%v", err)
	}
}
