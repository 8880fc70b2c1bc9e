package files_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/runnel-etl/runnel/pkg/table"
)

func readsFile(name, settings string) string {
	return "t: {r: {urls: ['" + name + "'], " + settings + "}}"
}

func TestJSONAsPeopleSaveIt(t *testing.T) {
	const first, second = `{"id":9007199254740993,"user":{"address":{"city":"Kraków"}},"tags":["a", {"b": 1.50}],"price":1.005}`, `{"price":"-2.678","user":null,"id":2}`
	const columns = "columns: {id: int, city: {from: user.address.city, type: 'string?'}, tags: 'string?', price: decimal2}"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(first + "\r\n" + second)
	require.NoError(t, err)
	for _, text := range []string{
		first + "\n" + second, "\ufeff" + first + "\r\n\r\n \t\n\ufeff" + second + "\r\n\x1a", wide, "[\n" + first + ",\n" + second + "\n]\n",
	} {
		check(t, `9007199254740993|Kraków|["a",{"b":1.50}]|1.01;2|null|null|-2.68`, inputs{"a.json": text}, readsFile("a.json", columns))
	}
}

func TestJSONNullsAndDefaults(t *testing.T) {
	given := inputs{"a.jsonl": `{"s":"","n":1}` + "\n" + `{"s":null}`}
	check(t, "|1;null|7", given, readsFile("a.jsonl", "columns: {s: 'string?', n: {type: int, default: '7'}}"))
	misspelled := check(t, "1|null;null|null", given, readsFile("a.jsonl", "columns: {n: 'int?', m: 'int?'}"))
	assert.Equal(t, []string{"no record has a key for: m"}, misspelled.Outputs["t"].Notes)
	check(t, "!a.jsonl would be read as CSV", given, readsFile("*", ""))
	check(t, `!a.jsonl, line 2: column "s"`, given, readsFile("a.jsonl", "columns: {s: string}"))
	check(t, "!is picked by its name", given, readsFile("a.jsonl", "columns: {s: {type: string, index: 0}}"))
	check(t, `!line 2: column "n": value "1,5"`, inputs{"a.jsonl": `{"n":1.234}` + "\n" + `{"n":"1,5"}`}, readsFile("a.jsonl", "columns: {n: float}"))
}

func TestBadJSONRows(t *testing.T) {
	given := inputs{"a.ndjson": numbered(20, `{"n":%d}`+"\n") + "{\"n\":0,\"x\":\"\xff\"}\n{\"n\":0,\"n\":0}\n\n{\"n\":\"12,3O\"}\n{\"n\":0,\"x\":[}\n{}\n{\"n\":21}"}
	check(t, "!a.ndjson, line 21: the text is not valid UTF-8", given, readsFile("a.ndjson", "columns: {n: int}"))
	outcome := check(t, numbered(20, "%d|%[1]d;")+"21|27", given, readsFile("a.ndjson", "columns: {n: int}, line: at, rejects: {max: 5}"))
	rejects := rowsOf(t, outcome, "t.rejects")
	for _, want := range []string{`|21|null|`, `|22|null|null|{"n":0,"n":0}|an object has the same key twice: "n"`, `|24|n|12,3O|`, `|25|null|null|{"n":0,"x":[}|invalid JSON`, `|26|n||{}|`} {
		assert.Contains(t, rejects, "a.ndjson"+want)
	}
}

func TestJSONInference(t *testing.T) {
	const long = "string because of numbers with too many digits"
	for values, want := range map[string]string{
		`9223372036854775807 -9223372036854775808`: "int", `9223372036854775808 1`: long, `1 2.125`: "decimal3", `1 null`: "int?",
		`0.30000000000000004 0.10000000000000001 1e300`: "float", `9007199254740993 1e-3`: long, `1.0E7 1234.5e-2`: "decimal3", `1e3`: "decimal2", `1e99999`: long, `1e-999`: long,
		`1234567890123456789 0.5`: long, `"007" "1"`: "string", `1 "1"`: `string because of "1" (which is in quotes)`, `true false`: "bool", `[1] {}`: "string", `null`: "string?",
		`"2024-01-31"`: "date", `"2024-01-31T10:00:00Z"`: "datetime", `"2024-01-31T10:00:00.000001Z"`: "string", `"2024-01-31" 5`: "string",
	} {
		outcome, err := run(t, table.Sizing{}, inputs{"a.ndjson": `{"v":` + strings.ReplaceAll(values, " ", "}\n{\"v\":") + "}"}, readsFile("a.ndjson", ""))
		require.NoError(t, err, values)
		assert.Equal(t, "inferred v "+want, outcome.Outputs["t"].Notes[0], values)
	}
	check(t, "1|null|null;null|x|true", inputs{"1.json": `{"a":1}`, "2.json": `[{"b.c":"x","":true}]`}, readsFile("*.json", ""))
	check(t, "!line 1: invalid JSON", inputs{"a.json": "{'a': 1}"}, readsFile("a.json", ""))
	check(t, "!over the limit of 16384 different keys", inputs{"a.json": numbered(20_000, `{"k%d":1}`+"\n")}, readsFile("a.json", ""))
}

func TestALateJSONValueOrKeyIsKept(t *testing.T) {
	outcome, err := run(t, table.Sizing{}, inputs{"a.ndjson": strings.Repeat(`{"q":3}`+"\n", 25_000) + `{"q":3.25,"late":1}`}, readsFile("a.ndjson", ""))
	require.NoError(t, err)
	assert.True(t, strings.Repeat("3|null;", 25_000)+"3.25|1" == rowsOf(t, outcome, "t"))
}

func TestWritingJSON(t *testing.T) {
	const first, second = `{"s":"a\"\n€","n":-5,"d":1.50,"f":"NaN","day":"2024-01-31","code":"-05"}`, `{"s":"","n":0,"d":null,"f":1e+300,"day":null,"code":"000"}`
	const writes = "w: {columns: {s: r.s, n: r.n, d: r.d, f: r.f, day: r.day, code: {expression: r.n, format: '%03d'}}, url_template: "
	outcome, err := run(t, sizings[2], inputs{"a.json": first + "\n" + second},
		readsFile("a.json", "columns: {s: string, n: int, d: 'decimal2?', f: float, day: 'date?'}"),
		"lines: {r: t, "+writes+"o.ndjson}}", "array: {r: t, "+writes+"o.json}}", "none: {r: t, "+writes+"none.json, having: 'w.n > 0'}}")
	require.NoError(t, err)
	assert.Equal(t, first+"\n"+second+"\n", outcome.Files["o.ndjson"])
	assert.Equal(t, "[\n"+first+",\n"+second+"\n]\n", outcome.Files["o.json"])
	assert.Equal(t, "[\n]\n", outcome.Files["none.json"])
}
