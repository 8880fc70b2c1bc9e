package intake_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

var columns = []intake.Column{
	{Field: column.Field{Name: "n", Type: column.Int}, From: "n"},
	{Field: column.Field{Name: "s", Type: column.String.OrNull()}, From: "s"},
}

// fates returns what becomes of each message: its row's values, or ! and the fault.
func fates(t *testing.T, separator byte, messages []intake.Message) (found []string) {
	loader, err := intake.NewMessageLoader(columns, separator, intake.Destination{
		Counts: new(node.Counts),
		Extra: func(start, end int) []*column.Vector {
			positions := column.NewVector(column.Int)
			for position := start; position < end; position++ {
				positions.AppendInt(int64(position))
			}
			return []*column.Vector{positions}
		},
		Store: func(batch *column.Batch) error {
			for row := range batch.Rows {
				require.EqualValues(t, len(found), batch.Columns[2].Ints[row])
				found = append(found, fmt.Sprintf("%v|%v.", batch.Columns[0].Value(row), batch.Columns[1].Value(row)))
			}
			return nil
		},
		Reject: func(position int, bad *intake.Fault) error {
			require.Len(t, found, position)
			require.Equal(t, string(messages[position].Value), bad.Raw)
			found = append(found, "!"+bad.Error())
			return nil
		},
	})
	require.NoError(t, err)
	require.NoError(t, loader.Load(messages))
	require.Len(t, found, len(messages))
	return found
}

// cases has, by separator, values and how their fates start.
var cases = map[byte][][2]string{
	0: {
		{`{"n":1,"s":"a"}`, "1|a."}, {"{\n  \"n\": 2\n}\n", "2|<nil>."}, {"\ufeff" + `{"n":3,"s":""}` + "\r\n", "3|."},
		{`{"n":4,"s":"a\nb"}`, "4|a\nb."}, {"{\"n\":4,\"s\":\"a\nb\"}", "!invalid JSON"},
		{"{\"n\":1}\n{\"n\":2}", "!invalid JSON: expected one record"}, {`[{"n":1}]`, "!invalid JSON"},
		{"{", "!invalid JSON"}, {`"n":1}`, "!invalid JSON"}, {"null", "!invalid JSON"},
		{"", "!the message is empty"}, {" \n", "!the message is empty"},
		{`{"n":"x"}`, `!column "n": value "x"`}, {`{"s":"a"}`, `!column "n": the cell is blank`}, {"{\"n\":1,\"s\":\"\xff\"}", "!the text is not valid UTF-8"},
	},
	',': {
		{"1,a", "1|a."}, {"2,\r\n", "2|<nil>."}, {`3,""`, "3|."}, {"4,\"a\nb,\"\"c\"\"\"\n", "4|a\nb,\"c\"."}, {`5,6" nail`, `5|6" nail.`},
		{`1,"open`, "!a quote opens"}, {`shut"`, "!wrong number of fields"}, {"1,a\n2,b", "!there is more than one record"},
		{"1,a,b", "!wrong number of fields"}, {"", "!the message is empty"}, {"\r\n", "!the message is empty"}, {" ", "!wrong number of fields"},
		{"x,a", `!column "n" (field 1): value "x"`}, {",", `!column "n": the cell is blank`},
	},
}

func TestEachMessageHasOneFateWhateverItsNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for separator, known := range cases {
		var messages []intake.Message
		var want []string
		for range 3000 {
			each := known[random.IntN(len(known))]
			messages, want = append(messages, intake.Message{Value: []byte(each[0])}), append(want, each[1])
		}
		messages = append(messages, intake.Message{}, intake.Message{Value: []byte("1,a"), Bad: errors.New("refused")})
		want = append(want, `!column "n": the cell is blank`, "!refused")
		for i, fate := range fates(t, separator, messages) {
			require.True(t, strings.HasPrefix(fate, want[i]), "%q gave %q", messages[i].Value, fate)
		}
	}
}

func TestRandomBytesGiveTheSameFateAloneAndTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"1", ",", "1,", `"`, `""`, "\n", "\r", " ", "a", "{", "}", `{"n":1}`, "\x00", "\ufeff"}
	for _, separator := range []byte{0, ','} {
		messages := make([]intake.Message, 4000)
		for i := range messages {
			messages[i].Value = []byte{}
			for range random.IntN(6) {
				messages[i].Value = append(messages[i].Value, pieces[random.IntN(len(pieces))]...)
			}
		}
		for i, fate := range fates(t, separator, messages) {
			assert.Equal(t, fates(t, separator, messages[i:i+1])[0], fate, "%q", messages[i].Value)
		}
	}
}
