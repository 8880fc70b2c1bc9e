package files_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARunDoesNotWriteWhereItReads(t *testing.T) {
	given := inputs{"in/a.csv": "k,v\na,1\n"}
	writes := func(want, source, template string) {
		t.Helper()
		check(t, want, given, "t: {r: {urls: ['"+source+"']}}", "u: {r: t}", "out: {r: u, w: {url_template: '"+template+"'}}")
	}
	const refused = `!node "t" reads this file`
	writes(refused, "in/a.csv", "./in/a.csv")
	writes(refused, "in/*.csv", "in/{source}_clean.csv")
	writes(refused, "in/", "in/report.xlsx")
	writes("!this is a folder", "in/a.csv", "out/")
	writes("a|1", "in/*.csv", "in/out/a.csv")
	writes("a|1", "in/*.csv", "in/a.json")
}

func TestWritingDecimalCommas(t *testing.T) {
	given, load := inputs{"a.csv": "k,v\n\"1.5, x\",-1234.50\n"}, reads("columns: {k: string, v: decimal2}")
	for settings, want := range map[string]string{
		"csv: {decimal: ','}":                 "k;v\n1.5, x;-1234,50\n",
		"csv: {decimal: ',', separator: ','}": "k,v\n\"1.5, x\",\"-1234,50\"\n",
		"csv: {decimal: ','}, columns: {f: float(r.v), v: {expression: r.v, format: Fr. %s}}": "f;v\n-1234,5;Fr. -1234,50\n",
	} {
		assert.Equal(t, want, check(t, "1.5, x|-1234.5", given, load, "out: {r: t, w: {url_template: b.csv, "+settings+"}}").Files["b.csv"])
	}
}
