package linkage

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// The columns of a scored pair. Each comparison then has four: two values, a level and
// a weight. The last is the household's weight, if there is one.
const (
	leftColumn = iota
	rightColumn
	matchColumn
	probabilityColumn
	weightColumn
	decidedColumn
	firstExplainingColumn
)

// scorer scores one batch's pairs.
type scorer struct {
	*grader
	model
	// adjustments is by the hash of a frequent value.
	adjustments map[int64]int64
	decided     *decisions
	// ids has each held record's encoded id, if there are decisions.
	ids *column.Vector

	sieve *sieve

	attempt   *node.Attempt
	sink      *node.Sink
	uncertain *rowBuffer
	tick      func() error
	// found has the pairs of rules, and kept those to explain.
	found, kept  pairList
	scored, some *column.Batch
}

func (n *link) executeScoring(ctx context.Context, attempt *node.Attempt) error {
	s, err := n.newScorer(ctx, attempt)
	if err != nil {
		return err
	}
	counts, decided := &attempt.Result.Counts, decisionCounts{Given: int64(len(s.decided.pairs))}
	err = writeSide(ctx, attempt, n.pairSchema, func(uncertain *rowBuffer) error {
		return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
			s.sink, s.uncertain = sink, uncertain
			err := s.eachPair(attempt, func(rule int, left, right int32) error {
				if rule == len(n.rules) {
					decided.Applied++
					return s.keep(left, right)
				}
				return s.consider(rule, left, right)
			})
			if err == nil {
				err = s.screen()
			}
			if err != nil {
				return err
			}
			return s.write()
		})
	})
	counts.Merged, counts.Added = counts.Read, counts.Added+decided.Applied
	attempt.Result.Detail = node.Detail(decided)
	return err
}

func (n *link) newScorer(ctx context.Context, attempt *node.Attempt) (*scorer, error) {
	held, err := n.hold(ctx, attempt)
	if err != nil {
		return nil, err
	}
	s := &scorer{
		grader: held.newGrader(), adjustments: map[int64]int64{}, attempt: attempt, tick: ticker(ctx, attempt),
		scored: column.NewBatch(n.pairSchema, n.pairSchema.All()), some: new(column.Batch),
	}
	if err := json.Unmarshal(attempt.Stage.Detail, &s.model); err != nil {
		return nil, err
	}
	if s.decided, err = n.loadDecisions(ctx, attempt, 2); err != nil {
		return nil, err
	}
	if len(s.decided.pairs) > 0 {
		s.ids = node.KeyOf(n.records.schema(), []int{recordIDColumn}).NewEncoder().Encode(held.rows)
	}
	s.sieve = newSieve(&s.model, n.levelCounts(), n.lowestWritten())
	return s, tallies.scan(ctx, attempt, 1, func(rows *column.Batch) error {
		for row, hash := range rows.Columns[0].Ints {
			weights := &s.Comparisons[int(rows.Columns[1].Ints[row])-len(n.rules)]
			s.adjustments[hash] = weights.adjustment(float64(rows.Columns[2].Ints[row]))
		}
		return nil
	})
}

// lowestWritten is the probability below which a pair is dropped.
func (n *link) lowestWritten() float64 { return min(n.threshold, n.uncertainFrom) }

// decision returns what people have said of a pair.
func (s *scorer) decision(left, right int32) (match, decided bool) {
	if s.ids != nil {
		match, decided = s.decided.matches[[2]string{s.ids.View(int(left)), s.ids.View(int(right))}]
	}
	return match, decided
}

// consider takes a rule's pair, unless another block has it.
func (s *scorer) consider(rule int, left, right int32) error {
	if s.foundEarlier(rule, left, right) {
		return nil
	}
	if _, decided := s.decision(left, right); !decided && s.found.add(left, right) {
		return s.screen()
	}
	return nil
}

// screen keeps those of the found pairs that may be worth writing.
func (s *scorer) screen() error {
	pairs, counts := &s.found, &s.attempt.Result.Counts
	before := len(pairs.left)
	if err := s.sieve.sift(s.grader, pairs); err != nil {
		return err
	}
	counts.Added, counts.Filtered = counts.Added+int64(before), counts.Filtered+int64(before-len(pairs.left))
	for i, left := range pairs.left {
		if err := s.keep(left, pairs.right[i]); err != nil {
			return err
		}
	}
	pairs.truncate(0)
	return s.tick()
}

func (s *scorer) keep(left, right int32) error {
	if s.kept.add(left, right) {
		return s.write()
	}
	return nil
}

// write scores the kept pairs in full, and writes those that are likely enough or decided.
func (s *scorer) write() error {
	out, pairs := s.scored.Columns, &s.kept
	s.scored.Reset()
	s.scored.Rows = len(pairs.left)
	out[leftColumn].AppendRows(s.rows.Columns[recordIDColumn], pairs.left)
	out[rightColumn].AppendRows(s.rows.Columns[recordIDColumn], pairs.right)
	for range pairs.left {
		out[weightColumn].AppendInt(s.Prior)
	}
	for index := range s.comparisons {
		if err := s.explain(index); err != nil {
			return err
		}
	}
	if s.household != nil {
		s.explainHousehold()
	}
	var written, unsure []int32
	for i, weight := range out[weightColumn].Ints {
		probability := probabilityOf(weight)
		match, decided := s.decision(pairs.left[i], pairs.right[i])
		out[matchColumn].AppendBool(match || !decided && probability >= s.threshold)
		out[probabilityColumn].AppendFloat(probability)
		out[decidedColumn].AppendBool(decided)
		if decided || probability >= s.lowestWritten() {
			written = append(written, int32(i))
		}
		if !decided && probability >= s.uncertainFrom && probability < s.uncertainTo {
			unsure = append(unsure, int32(i))
		}
	}
	pairs.truncate(0)
	s.uncertain.addRows(s.scored, unsure)
	s.attempt.Result.Counts.Filtered += int64(s.scored.Rows - len(written))
	s.some.Gather(s.scored, written)
	return s.sink.Add(s.some.Rows, s.some)
}

// explain fills in one comparison's columns, and adds its weight to each pair's.
func (s *scorer) explain(index int) error {
	levels, err := s.grade(index, &s.kept)
	if err != nil {
		return err
	}
	out, values, weights := s.scored.Columns[firstExplainingColumn+4*index:], s.rows.Columns[firstValueColumn+index], &s.Comparisons[index]
	out[0].AppendRows(values, s.kept.left)
	out[1].AppendRows(values, s.kept.right)
	rare := weights.adjustment(weights.Rare)
	for i, level := range levels {
		name, weight := missingLevel, weights.Levels[level]
		if level != missing {
			name = s.comparisons[index].levels[level]
		}
		if level == 0 {
			adjustment, frequent := s.adjustments[int64(hashAt(values, int(s.kept.left[i]), uint64(s.subjectOf(index))))]
			if !frequent {
				adjustment = rare
			}
			weight += adjustment
		}
		out[2].AppendString(name)
		out[3].AppendInt(weight)
		s.scored.Columns[weightColumn].Ints[i] += weight
	}
	return nil
}

func (s *scorer) explainHousehold() {
	out := s.scored.Columns
	for i := range s.scored.Rows {
		var together int64
		for _, index := range s.household {
			together += out[firstExplainingColumn+4*index+3].Ints[i]
		}
		weight := s.householdWeight(together)
		out[len(out)-1].AppendInt(weight)
		out[weightColumn].Ints[i] += weight
	}
}
