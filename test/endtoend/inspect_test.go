package endtoend

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
)

func TestShowProfileAndDiff(t *testing.T) {
	p := harness.Local(t)
	p.Write("bank.yaml", `
nodes:
  bank:
    type: file_table
    r:
      urls: [bank.csv]
      columns: {id: {col_type: int, csv: {col_hdr: id}}, ref: {col_type: string, csv: {col_hdr: ref}}, amount: {col_type: decimal2, csv: {col_hdr: amount}}}
    w:
      name: bank
      fields: {id: {expression: r.id, type: int}, ref: {expression: r.ref, type: string}, amount: {expression: r.amount, type: decimal2}}
    checks: [{unique: id}]
`)
	p.Write("bank.csv", "id,ref,amount\n1,007,10.00\n2,b,20.50\n3,c,1.00\n")
	p.Run("run", "bank.yaml")
	assert.Contains(t, p.Exits(1, "diff", "bank").Stderr, "nothing to compare")
	p.Write("bank.csv", "id,ref,amount\n1,007,10.00\n2,b,20.75\n4,=A1,2.00\n")
	p.Run("run", "bank.yaml")

	assert.Equal(t, `bank: 3 rows in run 1, 3 in run 2.
By id: 1 added, 1 removed, 1 changed, 1 unchanged.

COLUMN  ROWS CHANGED
amount             1

SUM OF  BEFORE  AFTER  CHANGE
id           6      7       1
amount   31.50  32.75    1.25

   id  ref         amount
-   3  c             1.00
+   4  =A1           2.00
~   2  b    20.50 → 20.75
`, p.Run("diff", "bank"))
	assert.Contains(t, p.Run("diff", "bank", "--from", "2"), "the same columns and rows")
	assert.Contains(t, p.Exits(2, "diff", "bank", "--key", "amont").Stderr, `"amount"`)
	assert.Equal(t, "31.50", harness.JSON[inspect.Profile](p, "profile", "bank", "--run", "1").Columns[2].Sum)
	assert.Equal(t, "ref\n=A1\n", p.Run("show", "bank", "--where", "r.id > 1", "--offset", "1", "--columns", "ref", "--format", "csv"))
	assert.Contains(t, p.Exits(2, "show", "bank", "--where", "r.amont > 1").Stderr, `"amount"`)
}
