package query_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// A computed value may lie between two that the index can hold. Rounding it would choose the wrong rows.
func TestAComputedBoundIsNotRounded(t *testing.T) {
	w := newWorld(t)
	w.append("d", w.shapeOf("id:int price:decimal2 at:datetime", "up=price", "down=price(desc)", "at=at"),
		"1,-0.34,2026-10-01T00:00:00.000Z", "2,-0.33,2026-10-01T00:00:00.001Z", "3,0.33,2026-10-01T00:00:00.002Z", "4,0.34,2026-10-01T00:00:00.003Z")
	for _, each := range []struct {
		index, field, declared, value string
		given                         []string
	}{
		{"up", "price", "decimal2", "params.x / 3", []string{"1", "1.01", "0.99", "-1", "-1.01"}},
		{"down", "price", "decimal2", "params.x * params.x", []string{"0.58", "0.57"}},
		{"down", "price", "decimal2", "params.x / 3", []string{"1", "1.01", "0.99", "-1", "-1.01"}},
		{"at", "at", "string", `time.Parse("2006-01-02T15:04:05.999999Z07:00", params.x)`, []string{"2026-10-01T00:00:00.0015Z", "2026-10-01T00:00:00.001Z"}},
	} {
		answers := func(lines ...string) (bodies []string) {
			w.publish(append(lines, "params: {x: {type: "+each.declared+"}}", justIDs)...)
			for _, x := range each.given {
				bodies = append(bodies, w.body("format=csv&x="+x))
			}
			return bodies
		}
		for bound, operator := range map[string]string{"key": "==", "from": ">=", "after": ">", "to": "<=", "before": "<"} {
			filtered := answers("r: {dataset: d, index: "+each.index+"}", fmt.Sprintf("filter: 'r.%s %s %s'", each.field, operator, each.value))
			require.Equal(t, filtered, answers(fmt.Sprintf("r: {dataset: d, index: %s, %s: '%s'}", each.index, bound, each.value)), "%s: %s", bound, each.value)
		}
	}
}
