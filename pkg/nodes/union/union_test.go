package union_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
)

func TestColumnsMatchByNameAndWiden(t *testing.T) {
	kindtest.Case{
		Tables: kindtest.Tables{
			"a": "n:int,d:decimal2,f:int,only:string\n1,1.25,3,x\n",
			"b": "f:float,d:decimal4,n:decimal2?,late:bool\n0.5,0.0001,,true\n",
			"c": "n:int,d:int,f:decimal2\n2,3,0.07\n",
		},
		Node: "r: {tables: [a, b, c], source: from}",
	}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "n:decimal2?,d:decimal4,f:float,only:string?,late:bool?,from:string", result.Header())
		assert.Equal(t, []string{"1 1.25 3 x - a", "- 0.0001 0.5 - true b", "2 3 0.07 - - c"}, result.Lines("out"))
	})
}

func TestOnlyChangedInputsAreCopied(t *testing.T) {
	tables := kindtest.Tables{"a": "k:string,n:int\nx,1\ny,2\n", "b": "n:int,k:string?\n3,\n", "empty": "k:string,n:int\n"}
	kindtest.Case{Tables: tables, Node: "r: [a, empty, b, a]"}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"x 1", "y 2", "- 3", "x 1", "y 2"}, result.Lines("out"))
		assert.Equal(t, node.Counts{Read: 5, Written: 5}, result.Counts())
		assert.EqualValues(t, 1, *result.Stages["out"][0].Rows)
	})
	kindtest.Case{Tables: tables, Node: "r: [a, a]"}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Len(t, result.Lines("out"), 4)
		assert.Empty(t, result.Stages["out"])
	})
	kindtest.Case{Tables: tables, Node: "r: [a, b], w: {having: w.n > 1}"}.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"y 2", "- 3"}, result.Lines("out"))
	})
}

func TestNothingIsLostQuietly(t *testing.T) {
	for other, want := range map[string]string{
		"n:string\n":   `the field "n" is string here, but int in "a"`,
		"n:decimal2\n": `field "n" of "a": 90071992547409931 has too many digits for decimal2`,
		"n:float\n":    "90071992547409931 has too many digits for float",
	} {
		kindtest.Case{Tables: kindtest.Tables{"a": "n:int\n90071992547409931\n", "b": other}, Node: "r: [a, b]"}.Fails(t, want)
	}
	kindtest.Case{Tables: kindtest.Tables{"a": "n:int\n"}, Node: "r: {tables: [a], source: n}"}.Fails(t, `already have a field "n"`)
}
