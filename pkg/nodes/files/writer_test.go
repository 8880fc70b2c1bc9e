package files_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
)

func checkFiles(t *testing.T, want, given inputs, nodes ...string) {
	t.Helper()
	for _, sizing := range sizings {
		outcome, err := run(t, sizing, given, nodes...)
		require.NoError(t, err)
		assert.Equal(t, want, outcome.Files, "batches of %d bytes", sizing.BatchBytes)
	}
}

func writes(settings string) string { return "out: {r: t, w: {" + settings + "}}" }

func TestColumnsInTheShortForm(t *testing.T) {
	const content = "k,n,day\n\"\",1.50,2024-01-05\n,2.00,\n"
	for columns, want := range map[string]string{
		"":                         content,
		"columns: [n, k]":          "n,k\n1.50,\"\"\n2.00,\n",
		"drop: k, rename: {n: m}":  "m,day\n1.50,2024-01-05\n2.00,\n",
		"format: tsv, drop: [day]": "k\tn\n\"\"\t1.50\n\t2.00\n",
		"columns: {two n: r.n*2, d: {expression: r.day, format: 02.01.2006}}": "two n,d\n3.00,05.01.2024\n4.00,\n",
	} {
		checkFiles(t, inputs{"o.csv": want}, inputs{"a.csv": content}, reads(""), writes("url_template: o.csv, "+columns))
	}
	check(t, `!unknown field "m"`, inputs{"a.csv": content}, reads(""), writes("url_template: o.csv, columns: [m]"))
	check(t, `!no format has the suffix ".doc"`, inputs{"a.csv": content}, reads(""), writes("url_template: o.doc"))
}

func TestNullsComeBack(t *testing.T) {
	given := inputs{"a.csv": "k,n\na,4\n\"\",\n,6\n"}
	for _, name := range []string{"o.csv", "o.tsv", "o.parquet"} {
		for columns, want := range map[string]string{"[n]": "4;null;6", "[k, n]": "a|4;|null;null|6"} {
			written, err := run(t, sizings[0], given, reads(""), writes("url_template: "+name+", columns: "+columns))
			require.NoError(t, err)
			back := "t: {r: {urls: [" + name + "], "
			check(t, want, written.Files, back+"}}")
			check(t, "4;null;6", written.Files, back+"columns: {n: 'int?'}}}")
			check(t, "4;5;6", written.Files, back+"columns: {n: {type: int, default: 5}}}}")
			check(t, "4;6", written.Files, back+"columns: {n: int}, rejects: {max: 1}}}")
			check(t, "!the cell is blank", written.Files, back+"columns: {n: int}}}")
		}
	}
}

func TestAFileForEachSource(t *testing.T) {
	given := inputs{"in/jan.csv": "n\n" + numbered(40, "%d\n"), "in/feb.csv": "n\n39\n0\n", "in/none.csv": "n\n"}
	const reader, writer = "a: {r: {urls: ['in/**/*.csv']}}", "url_template: 'out/{source}.csv'"
	checkFiles(t, inputs{"out/jan.csv": "n\n39\n40\n", "out/feb.csv": "n\n39\n", "out/none.csv": "n\n"}, given,
		reader, "t: {r: a, w: {having: w.n > 38}}", writes(writer))
	check(t, "!has mixed them", given, reader, "t: {r: a, p: {distinct: [n]}}", writes(writer))
	given["in/old/jan.csv"] = "n\n1\n"
	check(t, `!would both be "jan"`, given, reader, "t: {r: a}", writes(writer))
}

func TestPartitions(t *testing.T) {
	given := inputs{"a.csv": "k,n\nb,1\n../x,2\nb,3\n,4\n\"\",5\n~null,6\nB,7\nnul,8\nb,9\n"}
	const writer = "url_template: 'k={partition}/o.csv', partition_by: k, columns: [n]"
	want := inputs{
		"k=b/o.csv": "n\n1\n3\n9\n", "k=~2e.~2fx/o.csv": "n\n2\n", "k=~null/o.csv": "n\n4\n", "k=~empty/o.csv": "n\n5\n",
		"k=~7enull/o.csv": "n\n6\n", fmt.Sprintf("k=B~~%016x/o.csv", xxh3.HashString("B")): "n\n7\n", "k=~6eul/o.csv": "n\n8\n",
	}
	checkFiles(t, want, given, reads(""), writes(writer))
	want["k=b/o.csv"] = "n\n9\n3\n1\n"
	checkFiles(t, want, given, reads(""), writes(writer+", top: {order: n(desc)}"))
	checkFiles(t, inputs{}, inputs{"a.csv": "k,n\n"}, reads(""), writes(writer))
	check(t, "!need each other", given, reads(""), writes("url_template: o.csv, partition_by: k"))
}

func TestFilesOfALimitedSize(t *testing.T) {
	checkFiles(t, inputs{"a-00000.csv": "n\n1\n3\n", "a-00001.csv": "n\n4\n", "b-00000.csv": "n\n2\n"}, inputs{"a.csv": "k,n\na,1\nb,2\na,3\na,4\n"},
		reads(""), writes("url_template: '{partition}-{batch_idx}.csv', partition_by: k, max_rows: 2, drop: k"))

	rows := numbered(200, "%d\n") + numbered(20, "10000000000%d\n")
	for _, sizing := range sizings[:2] {
		outcome, err := run(t, sizing, inputs{"a.csv": "n\n" + rows}, reads(""), writes("url_template: 'o{batch_idx}.csv', max_bytes: 100"))
		require.NoError(t, err)
		var joined string
		for _, name := range slices.Sorted(maps.Keys(outcome.Files)) {
			assert.LessOrEqual(t, len(outcome.Files[name]), 100)
			joined += strings.TrimPrefix(outcome.Files[name], "n\n")
		}
		assert.Equal(t, rows, joined)
		assert.Less(t, len(outcome.Files), 20)
	}
	check(t, "!max_bytes is 3, but", inputs{"a.csv": "n\n1\n22\n"}, reads(""), writes("url_template: 'o{batch_idx}.csv', max_bytes: 3"))
	check(t, "!needs {batch_idx}", inputs{"a.csv": "n\n1\n"}, reads(""), writes("url_template: o.csv, max_rows: 3"))
}

func TestAFormatThatTheColumnsContradict(t *testing.T) {
	_, err := run(t, sizings[0], inputs{"a.csv": "a\n1\n"}, reads(""),
		"out: {r: t, w: {url_template: b.json, format: json, columns: [{name: a, expression: r.a, type: int, csv: {header: A}}]}}")
	assert.ErrorContains(t, err, `"format" is json, but the columns have the settings of csv`)
}
