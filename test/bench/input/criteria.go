package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// condition is one test of a product, as a Runnel expression, as SQL, and as data for other peers.
type condition struct {
	expression, sql string
	tests           []test
}

// test is a pattern that a field must match or, without one, a value that it must exceed.
type test struct {
	Field   string   `json:"field"`
	Pattern string   `json:"pattern,omitempty"`
	Needles []string `json:"needles,omitempty"`
	Above   int      `json:"above,omitempty"`
}

// sqlString quotes text as an SQL literal.
func sqlString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// matches tests a field against a pattern. Every match holds one of the needles,
// which the SQL looks for first: DuckDB finds a substring faster than a pattern.
func matches(field, pattern string, needles ...string) condition {
	sql := fmt.Sprintf("regexp_matches(%s, %s)", field, sqlString(pattern))
	if len(needles) > 0 {
		searches := make([]string, len(needles))
		for i, needle := range needles {
			searches[i] = fmt.Sprintf("contains(%s, %s)", field, sqlString(needle))
		}
		sql = fmt.Sprintf("(%s) AND %s", strings.Join(searches, " OR "), sql)
	}
	return condition{fmt.Sprintf("re.MatchString(`%s`, r.%s)", pattern, field), sql, []test{{Field: field, Pattern: pattern, Needles: needles}}}
}

func (c condition) and(other condition) condition {
	return condition{c.expression + " && " + other.expression, c.sql + " AND " + other.sql, slices.Concat(c.tests, other.tests)}
}

// criterion invents the nth criterion. They take six shapes in turn.
func (c catalogue) criterion(random *rand.Rand, n int) condition {
	const field = "specification"
	a := c.attributes[random.IntN(min(n+2, len(c.attributes)))]
	opening := `"k":"` + a.key + `","v":"`
	value, other := pick(random, a.values), pick(random, a.values)
	lists := matches(field, opening+`[\w ,]*`+value+`[\w ,]*"`, value)
	switch n % 6 {
	case 0:
		return lists
	case 1:
		return matches(field, opening+"("+value+"|"+other+`)"`, value, other)
	case 2:
		department := pick(random, c.departments)
		return matches("category_tree", "^"+department+` >>[\w ,]*`, department).
			and(matches(field, opening+`[\w ,]*(`+value+"|"+other+`)[\w ,]*"`, value, other))
	case 3:
		price := 1000 * (1 + random.IntN(9))
		dear := fmt.Sprintf("price > %d", price)
		return condition{"r." + dear, dear, []test{{Field: "price", Above: price}}}.and(lists).and(matches(field, `"k":"Size","v":"[1-3]\d+ cm"`))
	case 4:
		anyCase := matches(field, "(?i)"+strings.ToLower(opening+value)+`\b`)
		anyCase.sql = fmt.Sprintf("contains(lowered, %s) AND %s", sqlString(strings.ToLower(value)), anyCase.sql)
		return anyCase
	default:
		brand := pick(random, c.brands)
		return matches("name", "^"+brand+` \w+ [0-9A-F]+$`, brand)
	}
}

// criteriaWriter writes the list of tags, their criteria for Runnel, and the
// same criteria as a DuckDB macro that gives a product's tags in one pass.
func criteriaWriter(count int) func(string, int) error {
	return func(folder string, _ int) error {
		random, c := seeded(criteriaSeed), newCatalogue()
		tags, cases, expressions := make([]string, count), make([]string, count), map[string]string{}
		tests := map[string][]test{}
		for n := range count {
			criterion := c.criterion(random, n)
			tags[n] = fmt.Sprintf("tag_%04d", n)
			expressions[tags[n]], tests[tags[n]] = criterion.expression, criterion.tests
			cases[n] = fmt.Sprintf("CASE WHEN %s THEN '%s' END", criterion.sql, tags[n])
		}
		encoded, err := json.MarshalIndent(expressions, "", "  ")
		encodedTests, testsErr := json.Marshal(tests)
		macro := "CREATE TEMP MACRO tags_of(name, category_tree, price, specification, lowered) AS\n" +
			"string_split(nullif(concat_ws(' ',\n" + strings.Join(cases, ",\n") + "\n), ''), ' ');\n"
		return errors.Join(err, testsErr,
			os.WriteFile(filepath.Join(folder, "tests.json"), encodedTests, 0o644),
			os.WriteFile(filepath.Join(folder, "tags.csv"), []byte("tag\n"+strings.Join(tags, "\n")+"\n"), 0o644),
			os.WriteFile(filepath.Join(folder, "criteria.json"), encoded, 0o644),
			os.WriteFile(filepath.Join(folder, "criteria.sql"), []byte(macro), 0o644))
	}
}
