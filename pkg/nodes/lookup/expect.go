package lookup

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

const (
	// listedKeys is how many offending keys a failure names for each side.
	listedKeys = 10
	// keptKeyBytes keeps very long keys out of a batch's record.
	keptKeyBytes = 256
)

// limited reports whether each row of a side may have one match at most.
func (n *lookup) limited(input int) bool {
	return n.expect == "one_to_one" || n.expect == [...]string{left: "many_to_one", right: "one_to_many"}[input]
}

// excess is the rows of one side that have several matches. It lists the least
// of their keys, so that it comes out the same however the rows were batched.
type excess struct {
	Side int        `json:"side"`
	Rows int64      `json:"rows"`
	Keys []offender `json:"keys"`
}

type offender struct {
	Encoded []byte `json:"encoded"`
	Text    string `json:"text"`
	// Matches is the most that any row with this key has.
	Matches int64 `json:"matches"`
}

// list notes a key, and describes it only if it is new and among the least.
func (e *excess) list(encoded []byte, matches int64, describe func() string) {
	encoded = encoded[:min(len(encoded), keptKeyBytes)]
	place, found := slices.BinarySearchFunc(e.Keys, encoded, func(o offender, key []byte) int { return bytes.Compare(o.Encoded, key) })
	if found {
		e.Keys[place].Matches = max(e.Keys[place].Matches, matches)
	} else if place < listedKeys {
		e.Keys = slices.Insert(e.Keys, place, offender{Encoded: bytes.Clone(encoded), Text: describe(), Matches: matches})
		e.Keys = e.Keys[:min(len(e.Keys), listedKeys)]
	}
}

func (j *join) findExcess(ctx context.Context) error {
	s, found := &j.sides[j.Subject], excess{Side: j.Subject}
	encoder := s.key.NewEncoder()
	err := j.countMatches(ctx, func(rows *column.Batch, matches []int64) error {
		var keys *column.Vector
		for row, count := range matches {
			if count <= 1 {
				continue
			}
			if found.Rows++; keys == nil {
				keys = encoder.Encode(rows)
			}
			found.list(keys.Text(row), count, func() string { return s.key.Describe(s.Schema, rows, row) })
		}
		return nil
	})
	j.attempt.Result.Detail = node.Detail(found)
	return err
}

// checkExpectation runs the stage that expect asks for, if any, and fails if it finds an excess.
func (a *arrangement) checkExpectation() error {
	if a.expect == "" {
		return nil
	}
	sealed, err := a.planner.Run(func() (*node.Stage, error) {
		stage := &node.Stage{Name: expectStage, Auxiliary: true}
		for input := range a.sides {
			if a.limited(input) {
				stage.Batches = append(stage.Batches, a.batches(input, false)...)
			}
		}
		return stage, nil
	})
	if err != nil {
		return err
	}
	byBatch, err := node.Details[excess](sealed)
	if err != nil {
		return err
	}
	var totals [2]excess
	for _, found := range byBatch {
		totals[found.Side].Rows += found.Rows
		for _, key := range found.Keys {
			totals[found.Side].list(key.Encoded, key.Matches, func() string { return key.Text })
		}
	}
	return a.explainExcess(totals)
}

func (n *lookup) explainExcess(totals [2]excess) error {
	var faults []string
	for input, total := range totals {
		if total.Rows == 0 {
			continue
		}
		rows, keys := fmt.Sprintf("%d rows of %q have", total.Rows, n.sides[input].table), make([]string, len(total.Keys))
		if total.Rows == 1 {
			rows = fmt.Sprintf("1 row of %q has", n.sides[input].table)
		}
		for i, key := range total.Keys {
			keys[i] = fmt.Sprintf("%s (%d matches)", key.Text, key.Matches)
		}
		if len(keys) == listedKeys && total.Rows > listedKeys {
			keys = append(keys, "…")
		}
		faults = append(faults, fmt.Sprintf("%s several matches in %q: %s", rows, n.sides[1-input].table, strings.Join(keys, "; ")))
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("expect is %s, but %s", n.expect, strings.Join(faults, ", and "))
}
