package linkage

import (
	"bytes"
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// lowest holds the lowest id that an arrow leads to from each id.
type lowest struct {
	*numbering
	values  [][]byte
	numbers []int32
}

func loadLowest(ctx context.Context, attempt *node.Attempt, input int) (*lowest, error) {
	l := &lowest{numbering: newNumbering()}
	return l, arrows.scan(ctx, attempt, input, func(rows *column.Batch) error {
		l.offer(rows.Columns[0], rows.Columns[1])
		return nil
	})
}

func (l *lowest) offer(from, to *column.Vector) {
	l.numbers = l.add(from, l.numbers)
	for row, number := range l.numbers {
		if value := to.Text(row); int(number) == len(l.values) {
			l.values = append(l.values, bytes.Clone(value))
		} else if bytes.Compare(value, l.values[number]) < 0 {
			l.values[number] = append(l.values[number][:0], value...)
		}
	}
}

// lookUp returns each id's place in values, or -1, lent until the next call.
func (l *lowest) lookUp(ids *column.Vector) []int32 {
	l.numbers = l.find(ids, l.numbers)
	return l.numbers
}

// executeStar shows perID each id with its lowest neighbour, and perArrow each arrow too, which says whether it moved.
func executeStar(ctx context.Context, attempt *node.Attempt, perID func(out *rowBuffer, id, low []byte), perArrow func(out *rowBuffer, from, to, low []byte) bool) error {
	neighbours, err := loadLowest(ctx, attempt, 0)
	if err != nil {
		return err
	}
	var moved int64
	err = arrows.write(ctx, attempt, func(out *rowBuffer) error {
		for number, low := range neighbours.values {
			perID(out, neighbours.id(int32(number)), low)
		}
		return arrows.scan(ctx, attempt, 0, func(rows *column.Batch) error {
			for row, number := range neighbours.lookUp(rows.Columns[0]) {
				if perArrow(out, rows.Columns[0].Text(row), rows.Columns[1].Text(row), neighbours.values[number]) {
					moved++
				}
			}
			return out.err
		})
	})
	attempt.Result.Detail = node.Detail(moved)
	return err
}

// executeSmallStar links each id and its lower neighbours to the lowest of them. It
// reads arrows that lead down, and writes arrows in both directions.
func executeSmallStar(ctx context.Context, attempt *node.Attempt) error {
	link := func(out *rowBuffer, id, low []byte) {
		out.addArrow(id, low)
		out.addArrow(low, id)
	}
	return executeStar(ctx, attempt, link, func(out *rowBuffer, from, to, low []byte) bool {
		moves := !bytes.Equal(to, from) && !bytes.Equal(to, low)
		if moves {
			link(out, to, low)
		}
		return moves
	})
}

// executeLargeStar links each id's higher neighbours to its lowest, or to itself. It writes labels.
func executeLargeStar(ctx context.Context, attempt *node.Attempt) error {
	labelRoot := func(out *rowBuffer, id, low []byte) {
		if bytes.Compare(id, low) <= 0 {
			out.addArrow(id, id)
		}
	}
	return executeStar(ctx, attempt, labelRoot, func(out *rowBuffer, from, to, low []byte) bool {
		if bytes.Compare(to, from) <= 0 {
			return false
		}
		moves := bytes.Compare(low, from) < 0
		if !moves {
			low = from
		}
		out.addArrow(to, low)
		return moves
	})
}
