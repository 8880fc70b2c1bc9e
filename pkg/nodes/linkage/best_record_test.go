package linkage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/pkg/nodes/internal/kindtest"
)

const versionsHeader = "entity:int?,day:int?,name:string?,phone:string?,street:string?,town:string?,spent:decimal2?"

var versions = []string{
	"1,1,Annabel,111,,Oslo,9.00", "1,2,Zoë Lé,111,Elm,,20.00", `1,3,Ann," ",,Bern,`, "1,,A,222,Oak,Rome,1.00",
	"2,5,Bob,,,,", "2,5,Al,,,,", "3,,,,,,",
}

func TestBestRecord(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                      "1 3 Ann 111 Elm Bern 20 4",
		", together: [[street, town]]":          "1 3 Ann 111 Elm - 20 4",
		", choose: {name: longest, day: min}":   "1 1 Annabel 111 Elm Bern 20 4",
		", choose: {phone: max, spent: day}":    "1 3 Ann 222 Elm Bern 9 4",
		", choose: {town: most_common}":         "1 3 Ann 111 Elm Bern 20 4",
		", choose: {name: 'town(desc), spent'}": "1 3 A 111 Elm Bern 20 4",
	} {
		for _, lines := range [][]string{versions, shuffled(versions)} {
			linking(versionsHeader, lines, "best_record: entity, prefer: day(desc)"+settings).Check(t, func(t *testing.T, result kindtest.Result) {
				assert.Subset(t, result.Lines("out"), []string{want, "3 - - - - - - 1"}, settings)
				assert.Len(t, result.Lines("out.versions"), len(versions))
				assert.EqualValues(t, 4, result.Counts().Merged)
			})
		}
	}
}

func TestVersionsSayWhatEachSupplied(t *testing.T) {
	linking(versionsHeader, shuffled(versions), "best_record: entity, prefer: day(desc), choose: {phone: most_common}").Check(t, func(t *testing.T, result kindtest.Result) {
		var supplied []string
		for _, version := range result.Records("out.versions") {
			supplied = append(supplied, fmt.Sprint(version["name"], ":", version["supplied"]))
		}
		assert.ElementsMatch(t, []string{"Ann:day,name,town", "Zoë Lé:phone,street,spent", "Annabel:", "A:", "Al:day,name", "Bob:", "<nil>:"}, supplied)
	})
}

func TestBestRecordRefuses(t *testing.T) {
	linking(versionsHeader, nil, "best_record: entity").Check(t, func(t *testing.T, result kindtest.Result) { assert.Empty(t, result.Lines("out")) })
	linking(versionsHeader, []string{",1,,,,,"}, "best_record: entity").Fails(t, `a row has a null in "entity"`)
	for settings, message := range map[string]string{
		"choose: {name: longst}":                          `did you mean "longest"`,
		"choose: {day: longest}":                          "only text can be longest",
		"together: [[street, town]], choose: {town: max}": `"town" comes together with "street"`,
		"together: [[street, town], [name, street]]":      `"street" is in two lists`,
	} {
		linking(versionsHeader, versions, "best_record: entity, "+settings).Fails(t, message)
	}
	crowded := kindtest.Case{
		Tables: kindtest.Tables{"a": kindtest.Lines("entity:int,text:string", 300, func(int) string { return "7," + strings.Repeat("x", 4000) })},
		Node:   "r: a, p: {best_record: entity}",
	}
	_, err := crowded.Run(t, kindtest.Sizings["tiny"])
	assert.ErrorContains(t, err, "records have entity = 7, too many to merge")
}
