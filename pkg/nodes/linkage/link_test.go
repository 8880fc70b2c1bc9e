package linkage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/test/bench/input"
)

const (
	contactsHeader = "id:int,first:string?,last:string?,born:date?,street:string?,town:string,postcode:string?,email:string?,phone:string?,person:int"
	linkContacts   = `id: id, block_on: [email, phone, born, postcode, [first, last]], household: [last, street, postcode, phone],
    compare: {first: name, last: name, born: date, street: text, postcode: code, email: email, phone: code}`
)

// contacts returns lines of made-up records, whose ids count from 1 and whose last field says who each really is.
func contacts(t *testing.T, count int) []string {
	folder, err := input.Cache{Folder: t.TempDir(), Scale: 1, MostRows: count}.Get("contacts")
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(folder, "contacts.csv"))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
}

func csv(header string, lines ...string) string {
	return kindtest.Lines(header, len(lines), func(i int) string { return lines[i] })
}

func shuffled(lines []string) []string {
	lines = slices.Clone(lines)
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

func linking(header string, lines []string, settings string) kindtest.Case {
	return kindtest.Case{Tables: kindtest.Tables{"a": csv(header, lines...)}, Node: "r: a, p: {" + settings + "}"}
}

func run(t *testing.T, c kindtest.Case) kindtest.Result {
	result, err := c.Run(t, table.DefaultSizing())
	require.NoError(t, err)
	return result
}

func personOf(line string) string { return line[strings.LastIndexByte(line, ',')+1:] }

// f1 judges the matches against the truth.
func f1(result kindtest.Result, lines []string) float64 {
	var right, found, truePairs float64
	seen := map[string]float64{}
	for _, line := range lines {
		truePairs += seen[personOf(line)]
		seen[personOf(line)]++
	}
	for _, pair := range result.Records("out") {
		if pair["match"] == true {
			if found++; personOf(lines[pair["left_id"].(int64)-1]) == personOf(lines[pair["right_id"].(int64)-1]) {
				right++
			}
		}
	}
	return 2 * right / (found + truePairs)
}

func TestLearnsAndExplains(t *testing.T) {
	lines := contacts(t, 4000)
	result := run(t, linking(contactsHeader, lines, linkContacts))
	assert.Greater(t, f1(result, lines), 0.98)
	assert.Empty(t, result.Notes())

	weights := result.Records("out.weights")
	prior, unsure := decimal.NewFromFloat(weights[0]["weight"].(float64)), 0
	for _, pair := range result.Records("out") {
		sum := prior
		for name, value := range pair {
			if strings.HasSuffix(name, "_weight") {
				sum = sum.Add(value.(decimal.Decimal))
			}
		}
		require.Equal(t, sum.String(), pair["weight"].(decimal.Decimal).String())
		probability := pair["probability"].(float64)
		require.InDelta(t, 1/(1+math.Exp2(-sum.InexactFloat64())), probability, 1e-6)
		require.Equal(t, probability >= 0.5, pair["match"])
		if probability < 0.9 {
			unsure++
		}
	}
	assert.Positive(t, unsure)
	assert.Len(t, result.Lines("out.uncertain"), unsure)

	// Dropping hopeless pairs early loses none that a full scoring would keep.
	all := linking(contactsHeader, lines, linkContacts+", uncertain: {from: 0}")
	all.Node += ", w: {having: w.probability >= 0.1}"
	assert.ElementsMatch(t, run(t, all).Lines("out"), result.Lines("out"))
}

func TestTellsOfHouseholds(t *testing.T) {
	settings := strings.Replace(linkContacts, "household: [last, street, postcode, phone],", "", 1)
	assert.Contains(t, run(t, linking(contactsHeader, contacts(t, 900), settings)).Notes(), `differ in all of ["first" "born" "email"]`)
}

func TestResultsIgnoreRowOrderAndBatchSize(t *testing.T) {
	lines := contacts(t, 150)
	want := run(t, linking(contactsHeader, lines, linkContacts))
	require.NotEmpty(t, want.Lines("out"))
	linking(contactsHeader, shuffled(lines), linkContacts).Check(t, func(t *testing.T, got kindtest.Result) {
		for _, name := range []string{"out", "out.uncertain", "out.weights", "out.blocks"} {
			assert.ElementsMatch(t, want.Lines(name), got.Lines(name), name)
		}
	})
}

// Each of five fields is right in 80% of the duplicates. The zone follows from the first.
func TestBlockingDoesNotBiasTheWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var lines []string
	for person := range 3000 {
		values := make([]int, 5)
		for copy := range 1 + min(person%3, 1) {
			for i := range values {
				if copy == 0 || random.IntN(5) == 0 {
					values[i] = random.IntN(400)
				}
			}
			lines = append(lines, fmt.Sprintf("%d,%d,%d,%d,%d,%d,%d", len(lines), values[0], values[1], values[2], values[3], values[4], values[0]/2))
		}
	}
	const header, compare = "id:int,a:int,b:int,c:int,d:int,e:int,zone:int", "id: id, block_on: [a, b, c], compare: {a: exact, b: exact, c: exact, d: exact, e: exact"
	weights := run(t, linking(header, lines, compare+"}")).Records("out.weights")
	assert.InEpsilon(t, 2000/(5000*4999/2.0), weights[0]["m"], 0.05)
	for _, row := range weights {
		if row["level"] == "exact" {
			assert.InDelta(t, 0.8, row["m"], 0.025, row["field"])
			assert.InEpsilon(t, 1/400.0, row["u"], 0.1, row["field"])
		}
	}
	for _, row := range run(t, linking(header, lines, compare+", zone: exact}")).Records("out.weights") {
		if row["level"] == "exact" {
			assert.InDelta(t, 0.8, row["m"], 0.03, "%s, with zone", row["field"])
		}
	}
}

func TestFindsNothingAmongDistinctPeople(t *testing.T) {
	seen := map[string]bool{}
	lines := slices.DeleteFunc(contacts(t, 1500), func(line string) bool {
		defer func() { seen[personOf(line)] = true }()
		return seen[personOf(line)]
	})
	c := linking(contactsHeader, lines, linkContacts)
	c.Node += ", w: {having: w.match}"
	assert.Empty(t, run(t, c).Lines("out"))
}

// everyPair writes the pairs that share a block, whatever their score.
const everyPair = "id: id, uncertain: {from: 0}, "

func TestLevels(t *testing.T) {
	for _, c := range []struct{ kind, fieldType, a, b, level string }{
		{"name", "string?", "Zoë  LEE", "zoe lee", "exact"}, {"name", "string?", "Martha", "Marhta", "close"},
		{"name", "string?", "Dwayne", "Duane", "similar"}, {"name", "string?", "Ann", "Bob", "different"},
		{"name", "string?", "Ann", "", "missing"}, {"text", "string", `" "`, `" "`, "missing"},
		{"text", "string", "12 High Street", "12 Hihg Stret", "close"}, {"text", "string", "12 High Street", "12 High St", "similar"},
		{"code", "string", "12345", "12435", "one typo"}, {"code", "string", "12345", "92349", "two typos"},
		{"email", "string", "ann@a.com", "anne@a.com", "one typo"}, {"email", "string", "ann@a.com", "Ann@other.org", "same user"},
		{"email", "string", "ann7@a.com", "ann8@a.com", "different"},
		{"exact", "string", "a", "A", "different"}, {"exact", "bool", "true", "true", "exact"},
		{"date", "date", "1980-02-03", "1980-03-02", "one typo"}, {"date", "date", "1980-02-03", "1908-02-03", "one typo"},
		{"date", "date", "1980-02-03", "1980-11-28", "within a year"}, {"date", "date", "1980-02-03", "1991-02-03", "different"},
		{"number", "decimal2", "100.00", "100.90", "within 1%"}, {"number", "float", "-95", "-100", "within 10%"},
		{"number", "float", "0", "-0", "exact"}, {"number", "int", "5", "-5", "different"},
	} {
		pair := linking("id:int,k:int,v:"+c.fieldType, []string{"1,0," + c.a, "2,0," + c.b}, everyPair+"block_on: k, compare: {k: exact, v: "+c.kind+"}")
		assert.Equal(t, c.level, run(t, pair).Records("out")[0]["v_level"], c)
	}
}

const people = "id:string,first:string?,last:string?,town:string?"

var fewPeople = []string{"a,Ann,Lee,Oslo", "b,ANN,Lee,Oslo", "c,Lee,Ann,oslo ", "d,Bob,,", "e,Cy,,", `f,Di," ",Rome`, `g,Di," ",Rome`}

func pairing(lines []string, settings, fields string) kindtest.Case {
	c := linking(people, lines, everyPair+settings)
	c.Node += ", w: {fields: {a: p.left_id, b: p.right_id" + fields + "}}"
	return c
}

const comparePeople = ", compare: {first: name, last: name, town: text}"

func TestEachPairIsScoredOnceAndBlanksDoNotBlock(t *testing.T) {
	pairing(fewPeople, "block_on: [last, [first, last], \"r.town == 'Rome' ? null : r.town\"]"+comparePeople, "").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"a b", "a c", "b c"}, result.Lines("out"))
		assert.EqualValues(t, 3, result.Counts().Added)
		assert.NoError(t, result.Counts().Check())
	})
}

func TestCustomLevels(t *testing.T) {
	pairing(fewPeople, `block_on: town, compare: {town: text, last: name, name: {of: first, levels: {
    same: left.first == right.first, swapped: clean.Text(left.first) == clean.Text(right.last)}}}`, ", level: p.name_level").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"a b different", "a c swapped", "b c swapped", "f g same"}, result.Lines("out"))
	})
}

func TestRareValuesWeighMore(t *testing.T) {
	lines := []string{"a,Ann,Rare,Oslo", "b,Ann,Rare,Oslo", "c,Bob,Smith,Rome", "d,Bob,Smith,Rome"}
	for i := range 14 {
		lines = append(lines, fmt.Sprintf("x%d,,Smith,", i))
	}
	weights := map[any]decimal.Decimal{}
	for _, pair := range run(t, pairing(lines, "block_on: town"+comparePeople, ", last: p.last_weight")).Records("out") {
		weights[pair["a"]] = pair["last"].(decimal.Decimal)
	}
	assert.InDelta(t, 3, weights["a"].Sub(weights["c"]).InexactFloat64(), 0.0011, "a name that is 8 times as rare")
}

func TestTwoTables(t *testing.T) {
	c := pairing([]string{"1,Ann,Lee,Oslo", "2,Ann,Lee,Oslo", "3,Bob,Roe,Rome"}, "with: b, decisions: said, block_on: [last, town]"+comparePeople, ", decided: p.decided")
	c.Tables["b"] = "town:string,extra:int,last:string,first:string,id:string\nOslo,0,Lee,Ann,1\nBern,0,Poe,Cy,2\nBern,0,Poe,Cy,3\n"
	c.Tables["said"] = "left_id:string,right_id:string,match:bool\n3,2,true\n3,3,false\n"
	c.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"1 1 false", "2 1 false", "3 2 true", "3 3 true"}, result.Lines("out"))
	})
	c.Tables["b"] = "id:string,first:int,last:string\n"
	c.Fails(t, `the field "first" of "b" must be string, but is int`, `the table "b" needs a field "town"`)
}

func TestDecisionsOverruleScores(t *testing.T) {
	c := pairing(fewPeople, "decisions: said, threshold: 0, block_on: town"+comparePeople, ", match: p.match, decided: p.decided")
	const header = "left_id:string,right_id:string,match:bool?\n"
	c.Tables["said"] = header + "b,a,false\na,b,false\ne,d,true\nf,g,\na,gone,true\n"
	c.Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"a b false true", "a c true false", "b c true false", "d e true true", "f g true false"}, result.Lines("out"))
		assert.Contains(t, result.Notes(), "1 of the 3 decisions name a record that is not there")
		for _, pair := range result.Records("out.uncertain") {
			assert.Equal(t, false, pair["decided"])
		}
	})
	c.Tables["said"] = header + "a,b,true\nb,a,false\n"
	c.Fails(t, `decides on "b" and "a", both that they match and that they do not`)
}

func TestOversizedBlocks(t *testing.T) {
	const settings = "max_block: 2, block_on: [town, last]" + comparePeople
	pairing(fewPeople, settings, "").Fails(t, `the rule "town" puts the 3 records with "oslo" in one block of 3 pairs, and max_block is 2`)
	pairing(fewPeople, settings+", oversized: skip", "").Check(t, func(t *testing.T, result kindtest.Result) {
		assert.ElementsMatch(t, []string{"a b", "f g"}, result.Lines("out"), "the later rule still finds a and b")
		assert.ElementsMatch(t, []string{`town "oslo" 3 a`, `town "oslo" 3 b`, `town "oslo" 3 c`}, result.Lines("out.skipped"))
		assert.Equal(t, []string{"town 5 1 1 3 1", "last 3 1 1 2 0"}, result.Lines("out.blocks"))
		assert.Contains(t, result.Notes(), `the rule "town" skipped 1 of its blocks`)
	})
}

func TestDegenerateInput(t *testing.T) {
	const settings = "block_on: first" + comparePeople
	for _, lines := range [][]string{nil, {"a,Ann,Lee,Oslo"}, {"a,,,", "b,,,"}} {
		pairing(lines, settings, "").Check(t, func(t *testing.T, result kindtest.Result) {
			assert.Empty(t, result.Lines("out"))
			assert.Contains(t, result.Notes(), "no two records share a block")
		})
	}
	result := run(t, pairing([]string{"a,Ann,,Oslo", "b,Ann,,Oslo", "c,Bob,,Oslo"}, settings, ", last: p.last_weight, town: p.town_weight"))
	assert.Equal(t, []string{"a b 0 0"}, result.Lines("out"))
	assert.Contains(t, result.Notes(), `"last" is null or blank in every record`)
	assert.Contains(t, result.Notes(), `"town" has only one value`)

	pairing([]string{"a,Ann,,", "b,Bob,,", "a,Cy,,"}, settings, "").Fails(t, `more than one row of "a" has id = "a"`)
	linking("id:int?,first:string,last:string,town:string", []string{"0,a,b,c", ",a,b,c"}, "id: id, "+settings).Fails(t, `a row of "a" has no "id"`)
}

func TestMistakesInALink(t *testing.T) {
	for settings, message := range map[string]string{
		"block_on: towm" + comparePeople:                                     `did you mean "town"`,
		"block_on: town, compare: {first: nane, last: name}":                 `did you mean "name"`,
		"block_on: town, compare: {first: date, last: name}":                 `"first" is string?, so it cannot be compared as date`,
		"block_on: town, compare: {first: name}":                             `"compare"`,
		"block_on: town, threshold: 90" + comparePeople:                      "a number from 0 to 1",
		"block_on: town, household: [lats]" + comparePeople:                  `"lats" is not compared`,
		"block_on: town, household: [first, last, town]" + comparePeople:     "no compared value is left",
		"block_on: town, with: nowhere" + comparePeople:                      "nowhere",
		"block_on: town, decisions: a" + comparePeople:                       `needs a field "left_id"`,
		"block_on: [], compare: {x: name, last: {levels: {different: '1'}}}": `has the level "different" already`,
	} {
		pairing(fewPeople, settings, "").Fails(t, message)
	}
}
