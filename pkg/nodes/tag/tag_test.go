package tag_test

import (
	"fmt"
	"testing"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/stretchr/testify/assert"
)

var memos = kindtest.Tables{"a": "memo:string?,n:int\nMIETE AWS,0\nAWS,2\n,5\nsay `hi` \\,50\nnothing,20\n"}

func tagged(settings, rules string) kindtest.Case {
	return kindtest.Case{Tables: memos, Node: "r: a, p: {tag: kind, " + settings + "}, w: {fields: {n: r.n}}", Files: map[string]string{"rules.csv": rules}}
}

func TestFirstMatchWritesEachRowOnce(t *testing.T) {
	const file = "\uFEFFnote;Tag;Pattern\r\n;rent;(?i)miete\r\n;cloud;AWS\r\n;;\r\n;never;\"a;\"\"b\"\r\n;odd;`hi` \\\\\r\n"
	for _, rules := range []string{"first_match: [[rent, '(?i)miete'], [cloud, AWS], [never, 'a;\"b'], [odd, '`hi` \\\\']]", "rules_url: rules.csv"} {
		tagged("of: r.memo, else: other, "+rules, file).Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Equal(t, "kind:string,n:int", result.Header())
			assert.Equal(t, []string{"rent 0", "cloud 2", "other 5", "odd 50", "other 20"}, result.Lines("out"))
			assert.Equal(t, []string{"1 rent (?i)miete 1", "2 cloud AWS 1", `3 never a;"b 0`, "4 odd `hi` \\\\ 1"}, result.Lines("out.hits"))
			assert.Equal(t, node.Counts{Read: 5, Written: 5, Unmatched: 2}, result.Counts())
		})
	}
}

func TestALaterRuleNeverSeesATakenRow(t *testing.T) {
	tagged("first_match: [[free, r.n == 0], [small, 100/r.n > 10]]", "").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, "kind:string?,n:int", result.Header())
		assert.Equal(t, []string{"free 0", "small 2", "small 5", "- 50", "- 20"}, result.Lines("out"))
	})
	tagged("first_match: [[small, 100/r.n > 10], [free, r.n == 0]]", "").Fails(t, `tag "small"`, "r.n = 0")
}

func TestThousandsOfRules(t *testing.T) {
	const rules = 2000
	kindtest.Case{
		Tables: kindtest.Tables{"a": kindtest.Lines("memo:string", 100, func(i int) string { return fmt.Sprintf("shop%04d shop%04d", 1999-i, 7*i) })},
		Node:   "r: a, p: {tag: kind, of: r.memo, rules_url: rules.csv}, w: {drop: memo}",
		Files:  map[string]string{"rules.csv": kindtest.Lines("tag,pattern", rules, func(i int) string { return fmt.Sprintf(`t%d,\bshop%04[1]d`, i) })},
	}.Check(t, func(t *testing.T, result kindtest.Result) {
		for i, line := range result.Lines("out") {
			assert.Equal(t, fmt.Sprint("t", 7*i), line)
		}
		assert.Len(t, result.Lines("out.hits"), rules)
	})
}

func TestAllMatches(t *testing.T) {
	tagged("tag_criteria: {big: r.n > 10, even: r.n == 2 || r.n == 20}", "").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.Equal(t, []string{"even 2", "big 50", "big 20", "even 20"}, result.Lines("out"))
	})
}

func TestMistakes(t *testing.T) {
	const patterns = "of: r.memo, rules_url: rules.csv"
	tagged(patterns, "tag,pattern\na,b\n\nc,(\n").Fails(t, "rules.csv:4:3", "missing closing )")
	tagged(patterns, "tag,pattern\na,b,c\n").Fails(t, "rules.csv:2:1", "the line has 3 cells")
	tagged(patterns, "tag,pattern\na,\n").Fails(t, "rules.csv:2:", `the rule for "a" is blank`)
	tagged(patterns, "tag,pattern\na,\"b\n").Fails(t, "rules.csv:2:1", "quote")
	tagged(patterns, "a,b\nc,d\n").Fails(t, "rules.csv:1:1", `must name the columns "tag" and "pattern"`)
	tagged(patterns, "").Fails(t, "holds no rules")
	tagged("rules_url: rules.csv", "tag,condition\na,r.n > r.m\n").Fails(t, "rules.csv:2:9", `unknown field "r.m"`)
	tagged("of: r.n, first_match: [[a, b]]", "").Fails(t, "gives int, but string is needed")
	tagged("first_match: [a, b]", "").Fails(t, "a rule is [tag, pattern]")
	tagged("first_match: [[a, 'true']], tag_criteria: {a: 'true'}", "").Fails(t, "give exactly one of")
	tagged("else: x, tag_criteria: {a: 'true'}", "").Fails(t, `go with "first_match"`)
}
