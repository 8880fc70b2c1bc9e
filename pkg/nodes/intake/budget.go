// Package intake holds what the loaders of outside data share, so that a file,
// a topic and a request follow the same rules.
//
//  1. A null takes its column's default, or is refused unless the column allows it.
//  2. A bad row is refused alone, and bad rows are reported in their order.
//  3. Bad rows go to the side table "rejects" for as long as a Budget allows.
package intake

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// A share is known only at the end, so a file that starts with this many bad rows and no good one is given up.
const hopelessRows = 10_000

// The errors of GiveUp.
var (
	ErrOverBudget = errors.New("too many bad rows")
	ErrHopeless   = fmt.Errorf("the first %d rows of a file are all bad", hopelessRows)
)

// BudgetSettings is the rejects key of a reader.
type BudgetSettings struct {
	Span  script.Span
	Max   *int64        `key:"max" min:"0" doc:"The most bad rows in all that the node reads."`
	Share *script.Value `key:"share" doc:"The greatest share of the rows that may be bad, from 0 to 1."`
}

// Budget is how many rows may be bad. A limit that is nil does not apply.
type Budget struct {
	max   *int64
	share *decimal.Decimal
}

var one = decimal.NewFromInt(1)

// NewBudget declares the node's table of rejects, whose schema is from RejectsSchema. Without settings it returns nil.
func NewBudget(builder *node.Builder, settings *BudgetSettings, rejects column.Schema) *Budget {
	if settings == nil {
		return nil
	}
	builder.DeclareSide(RejectsSide, rejects)
	b := &Budget{max: settings.Max}
	if share := settings.Share; share != nil {
		value, err := strconv.ParseFloat(share.Text, 64)
		if err != nil || share.Kind != script.Number || !(0 <= value && value <= 1) {
			builder.Errorf(share.Span, `"share" must be a number from 0 to 1, such as 0.01`)
			return b
		}
		b.share = new(decimal.NewFromFloat(value))
	} else if b.max == nil && !builder.Failed() {
		builder.Errorf(settings.Span, `"rejects" needs a "max" or a "share"`)
	}
	return b
}

// GiveUp returns an error if one batch's counts are enough to fail the node.
func (b *Budget) GiveUp(counts node.Counts, startsFile bool) error {
	switch {
	case b.max != nil && counts.Rejected > *b.max:
		return ErrOverBudget
	case b.max == nil && startsFile && counts.Rejected == hopelessRows && counts.Written+counts.Filtered == 0 && b.share.LessThan(one):
		return ErrHopeless
	}
	return nil
}

// Judge returns an error, which shows the first examples, if a batch gave up or the node's bad rows are over the budget.
func (b *Budget) Judge(counts node.Counts, gaveUp bool, examples []string) error {
	var verdict string
	switch {
	case gaveUp && b.max == nil:
		verdict = ErrHopeless.Error()
	case gaveUp:
		verdict = fmt.Sprintf("at least %d rows are bad, and rejects.max is %d", counts.Rejected, *b.max)
	case b.max != nil && counts.Rejected > *b.max:
		verdict = fmt.Sprintf("%d rows are bad, and rejects.max is %d", counts.Rejected, *b.max)
	case b.share != nil && decimal.NewFromInt(counts.Rejected).GreaterThan(b.share.Mul(decimal.NewFromInt(counts.Read))):
		verdict = fmt.Sprintf("%d of %d rows are bad, and rejects.share is %s", counts.Rejected, counts.Read, b.share)
	default:
		return nil
	}
	return fmt.Errorf("%s; the first:\n  %s", verdict, strings.Join(examples[:min(len(examples), ShownRejects)], "\n  "))
}
