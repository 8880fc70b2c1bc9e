package inspect

import "context"

// chooseTotals has each column that is numeric on both sides added up.
func (c *comparison) chooseTotals() {
	was := c.before.Table.Schema
	for i, field := range c.after.Table.Schema {
		if j := was.Index(field.Name); j >= 0 && field.Type.Numeric() && was[j].Type.Numeric() {
			c.before.summed, c.after.summed = append(c.before.summed, j), append(c.after.summed, i)
		}
	}
	c.before.sums, c.after.sums = c.before.newSums(), c.after.newSums()
}

func (s *side) newSum(i int) *sum { return newSum(s.Table.Schema[s.summed[i]].Type) }

func (s *side) newSums() (sums []*sum) {
	for i := range s.summed {
		sums = append(sums, s.newSum(i))
	}
	return sums
}

// totals completes the sums of sifting with the shared chunks, which it reads once for both sides.
func (c *comparison) totals(ctx context.Context) ([]Total, error) {
	shared, err := gather(ctx, c.after.pieceOf(c.shared, 0).tasks(), c.after.summed, c.after.newSum)
	if err != nil {
		return nil, err
	}
	totals := []Total{}
	for i, position := range c.after.summed {
		before, after := c.before.sums[i], c.after.sums[i]
		if len(c.shared) > 0 { // Otherwise the types may differ.
			before.merge(shared[i])
			after.merge(shared[i])
		}
		totals = append(totals, Total{
			Name: c.after.Table.Schema[position].Name, Before: before.number().String(), After: after.number().String(),
			Change: after.number().minus(before.number()).String(),
		})
	}
	return totals, nil
}
