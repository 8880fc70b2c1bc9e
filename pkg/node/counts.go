package node

import "fmt"

// Counts accounts for every row of a batch, a stage or a node.
type Counts struct {
	// Read counts rows of the main input.
	Read int64 `json:"read"`
	// Multiplied counts the extra rows made when an input row had several matches or tags.
	Multiplied int64 `json:"multiplied,omitempty"`
	// Added counts the rows that come from no row of the main input, as in a full join.
	Added int64 `json:"added,omitempty"`
	// Merged counts the rows that joined a group which an earlier row began.
	Merged int64 `json:"merged,omitempty"`
	// Written counts the rows passed on.
	Written int64 `json:"written"`
	// Filtered counts the rows that the script asked to leave out.
	Filtered int64 `json:"filtered,omitempty"`
	// Rejected counts the bad rows set aside.
	Rejected int64 `json:"rejected,omitempty"`

	// Unmatched counts the input rows with no match or tag, whether kept or filtered.
	Unmatched int64 `json:"unmatched,omitempty"`
	// Defaulted counts the blank cells that took a default.
	Defaulted int64 `json:"defaulted,omitempty"`
}

// Add adds other's counts.
func (c *Counts) Add(other Counts) {
	c.Read += other.Read
	c.Multiplied += other.Multiplied
	c.Added += other.Added
	c.Merged += other.Merged
	c.Written += other.Written
	c.Filtered += other.Filtered
	c.Rejected += other.Rejected
	c.Unmatched += other.Unmatched
	c.Defaulted += other.Defaulted
}

// Then returns the counts of two steps in a row, where the second takes what the
// first wrote. Rows that the second had no need to read count as filtered.
func (c Counts) Then(next Counts) Counts {
	read, unread := c.Read, c.Written-next.Read
	c.Add(next)
	c.Read, c.Written, c.Filtered = read, next.Written, c.Filtered+unread
	return c
}

// Check returns an error if rows were lost or invented.
func (c Counts) Check() error {
	if c.Read+c.Multiplied+c.Added != c.Written+c.Merged+c.Filtered+c.Rejected {
		return fmt.Errorf("rows are unaccounted for: %d read, %d multiplied and %d added, but %d written, %d merged, %d filtered and %d rejected",
			c.Read, c.Multiplied, c.Added, c.Written, c.Merged, c.Filtered, c.Rejected)
	}
	return nil
}
