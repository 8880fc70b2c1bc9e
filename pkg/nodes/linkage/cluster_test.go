package linkage_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
)

func clustering(ids int, pairs string) kindtest.Case {
	return kindtest.Case{
		Tables: kindtest.Tables{"a": kindtest.Lines("id:int", ids, func(i int) string { return fmt.Sprint(ids - i) }), "pairs": pairs},
		Node:   "r: a, p: {cluster: pairs, id: id}",
	}
}

// hasEntities checks the entity of each id from 1 up.
func hasEntities(entities ...int) func(*testing.T, kindtest.Result) {
	return func(t *testing.T, result kindtest.Result) {
		var want []string
		for i, entity := range entities {
			want = append(want, fmt.Sprint(i+1, entity))
		}
		assert.ElementsMatch(t, want, result.Lines("out"))
	}
}

const plainPairs = "left_id:int,right_id:int"

func TestClustersAreTheConnectedComponents(t *testing.T) {
	const ids = 120
	random := rand.New(rand.NewPCG(7, 8))
	order := random.Perm(ids)
	for name, pair := range map[string]func(i int) (int, int){
		"chain":  func(i int) (int, int) { return order[i], order[i+1] },
		"line":   func(i int) (int, int) { return i, i + 1 },
		"star":   func(i int) (int, int) { return order[0], order[i] },
		"sparse": func(int) (int, int) { return random.IntN(ids), random.IntN(ids) },
		"groups": func(i int) (int, int) { return i, i/5*5 + random.IntN(5) },
	} {
		var lines []string
		entities := make([]int, ids)
		for i := range entities {
			entities[i] = i + 1
		}
		for i := range 90 {
			a, b := pair(i)
			lines = append(lines, fmt.Sprintf("%d,%d", a+1, b+1))
			low, high := min(entities[a], entities[b]), max(entities[a], entities[b])
			for j := range entities {
				if entities[j] == high {
					entities[j] = low
				}
			}
		}
		t.Run(name, func(t *testing.T) {
			clustering(ids, csv(plainPairs, shuffled(lines)...)).Check(t, hasEntities(entities...))
		})
	}
}

func TestClusterIDs(t *testing.T) {
	clustering(0, plainPairs).Check(t, hasEntities())
	clustering(2, plainPairs).Check(t, hasEntities(1, 2))
	for _, c := range []struct{ idType, a, b string }{{"int", "-7", "3"}, {"string?", "crm-10", "crm-9"}} {
		ids := clustering(0, fmt.Sprintf("left_id:%[1]s,right_id:%[1]s\n%s,%s\n", c.idType, c.b, c.a))
		ids.Tables["a"] = csv("id:"+c.idType, c.b, c.a)
		ids.Check(t, func(t *testing.T, result kindtest.Result) {
			assert.ElementsMatch(t, []string{c.a + " " + c.a, c.b + " " + c.a}, result.Lines("out"))
		})
	}
	clustering(2, plainPairs+"\n1,9\n").Fails(t, `a pair in "pairs" has the id 9, but no record of "a" does`)
	clustering(2, "left_id:string,right_id:int\n").Fails(t, `the field "left_id" of "pairs" must be int, but is string`)
	repeated := clustering(0, plainPairs)
	repeated.Tables["a"] = "id:int\n1\n1\n"
	repeated.Fails(t, `more than one row of "a" has id = 1`)
}

func TestOneOfTwoLinkedTablesIsNotClusteredAlone(t *testing.T) {
	c := kindtest.Case{
		Tables: kindtest.Tables{"a": people, "b": people},
		Node:   "r: a, p: {cluster: pairs, id: id}}\n  pairs: {r: a, p: {id: id, with: b, block_on: town" + comparePeople + "}",
	}
	c.Fails(t, `"pairs" links two tables, so both must be clustered`)
}

func TestDecidedPairsStayApart(t *testing.T) {
	const header = plainPairs + ",match:bool,decided:bool,weight:decimal3"
	clustering(9, csv(header,
		"1,2,true,false,9", "2,3,true,false,2", "3,4,true,true,-5", "1,4,false,true,0", // The weakest undecided pair goes.
		"5,6,true,false,1", "4,5,false,true,0", "6,7,false,false,-1", "7,8,false,true,0", "8,9,true,false,1",
	)).Check(t, func(t *testing.T, result kindtest.Result) {
		hasEntities(1, 1, 3, 3, 5, 5, 7, 8, 8)(t, result)
		assert.Contains(t, result.Notes(), "passed over 1 of the matches")
	})
	clustering(3, csv(header, "1,2,true,true,0", "2,3,true,true,0", "1,3,false,true,0")).Fails(t, "the decisions contradict each other: that 2 and 3 match")
}

func TestEntityIDsCarryOver(t *testing.T) {
	c := clustering(12, csv(plainPairs, "1,2", "3,4", "7,8", "10,11"))
	c.Node = "r: a, p: {cluster: pairs, id: id, previous: before}"
	c.Tables["before"] = csv("id:int,entity:int",
		"2,2",         // A record with a lower id joins.
		"3,30", "4,4", // Two entities merge.
		"5,50", "6,50", // One splits, after the record that named it has gone.
		"7,9", "8,9", "9,9", // One splits, and its id is a part's lowest.
		"10,12", "99,99", // An id returns as a record of another entity.
	)
	c.Check(t, hasEntities(2, 2, 4, 4, 50, 6, 7, 7, 9, 10, 10, 12))
}
