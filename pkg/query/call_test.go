package query_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/stretchr/testify/require"
)

const (
	byID       = "r: {dataset: orders, index: by_id, key: params.id}"
	everyOrder = "r: {dataset: orders, index: by_id}"
	justIDs    = "w: {fields: {id: r.id}}"
)

func TestKeyPrefixAndRange(t *testing.T) {
	w := shop(t)
	w.publish("params: {id: {type: int}}", byID)
	require.Equal(t, `{"query":"q","code":1,"data":{"orders":2},"more":false,"rows":[{"id":2,"customer":"bob","day":"2026-10-01","total":20.50}]}`+"\n", w.body("id=2"))
	w.gives("id=9")

	w.publish(`params: {who: {}, since: {type: "date?"}, until: {type: "date?"}}`, justIDs,
		"r: {dataset: orders, index: by_customer, key: params.who, from: params.since, before: params.until}")
	w.gives("who=ann", "1", "5", "3")
	w.gives("who=ann&since=2026-10-02", "5", "3")
	w.gives("who=ann&since=&until=2026-10-03", "1", "5")
	w.gives("who=")

	w.publish("params: {start: {}}", "r: {dataset: orders, index: by_customer, prefix: params.start}", justIDs)
	w.gives("start=ann", "1", "5", "3", "6")
	w.gives("start=", "1", "5", "3", "6", "2", "7")
}

func TestParameters(t *testing.T) {
	w := shop(t)
	w.publish("params:", "  id: {type: int}", "  least: {type: decimal2, default: 5}", "  rate: 0.5", "  loud: false", `  size: {choices: [S, L], default: S}`,
		`  at: {type: "datetime?"}`, `  ratio: {type: float, default: 1}`,
		"w: {fields: {id: params.id, least: params.least, rate: params.rate, loud: params.loud, size: params.size, at: params.at}}")
	w.gives("id=9007199254740993", "9007199254740993,5.00,0.500000,false,S,")
	w.gives("id=-1&least=0.10&loud=true&size=L&at=2026-10-01T12:00:00.123456%2B02:00", "-1,0.10,0.500000,true,L,2026-10-01T10:00:00.123Z")
	for arguments, message := range map[string]string{
		"":                        `"id" is required`,
		"id=":                     `"id" is required`,
		"id=%20":                  `"id" must be a whole number`,
		"id=1.5":                  `"id" must be a whole number that fits in 64 bits, and is "1.5"`,
		"id=9223372036854775808":  `fits in 64 bits`,
		"id=1&id=2":               `given twice`,
		"id=&id=2":                `given twice`,
		"id=1&format=csv&format=": `given twice`,
		"id=1&laest=2":            `no parameter "laest". did you mean "least"?`,
		"id=1&least=1.005":        `16 digits before the point and 2 after it`,
		"id=1&least=1e-9":         `2 after it`,
		"id=1&least=1,000":        `2 after it`,
		"id=1&ratio=NaN":          `must be a number`,
		"id=1&size=M":             `must be one of S, L`,
		"id=1&size=%ff":           `UTF-8`,
		"id=1&at=yesterday":       `a time such as`,
		"id=1&loud=maybe":         `true or false`,
		"id=%zz":                  `as a URL spells it`,
		"id=1&format=yaml":        `the format "yaml"`,
		"id=1&least=" + manyNines: `16 digits`,
	} {
		w.refuses(arguments, query.ErrArgument, message)
	}
}

const manyNines = "99999999999999999"

func TestAValueStaysData(t *testing.T) {
	w := shop(t)
	w.publish("params: {who: {}}", everyOrder, "filter: r.customer == params.who", justIDs)
	w.gives("who=bob", "2")
	for _, text := range []string{`bob" || true || "`, "` || true || `", "{who}", "r.customer", " bob"} {
		w.gives("who=" + url.QueryEscape(text))
	}
}

func TestNowIsThatOfTheCall(t *testing.T) {
	w := shop(t)
	w.publish("params: {now: {type: datetime, default: now}}", "w: {fields: {at: params.now}}")
	before := time.Now().Truncate(time.Millisecond)
	var reply struct{ Rows []struct{ At time.Time } }
	require.NoError(t, json.Unmarshal([]byte(w.body("")), &reply))
	require.WithinRange(t, reply.Rows[0].At, before, time.Now())
}

func TestLookups(t *testing.T) {
	w := shop(t)
	const customers = "dataset: customers, on: {customer: name}"
	w.publish("params: {id: {type: int}}", byID, "l: {"+customers+"}")
	require.Contains(t, w.body("id=1"), `"data":{"customers":1,"orders":2}`)
	require.Contains(t, w.body("id=1"), `"total":10.00,"country":"DE","l.total":3}`)
	w.gives("id=7", "7,zed,2026-10-09,0.10,,")

	w.publish(everyOrder, "l: {"+customers+`, filter: l.country == "DE"}`, "w: {fields: {id: r.id, found: l.matched}}")
	w.gives("", "1,true", "2,false", "3,true", "4,false", "5,true", "6,true", "7,false")
	for joinType, ids := range map[string]string{"inner": "1 2 3 5 6", "semi": "1 2 3 5 6", "anti": "4 7"} {
		w.publish(everyOrder, "l: {"+customers+", join_type: "+joinType+"}", justIDs)
		w.gives("", strings.Fields(ids)...)
	}

	w.publish("params: {who: {}, least: 0}", "r: {dataset: customers, key: params.who}", "l:",
		"  - {as: o, dataset: orders, index: by_customer, on: {name: customer}}",
		"  - {as: later, dataset: orders, index: by_customer, key: r.name, after: o.day}",
		"filter: o.total >= params.least", "w: {fields: {id: o.id, later: later.id}}")
	w.gives("who=ann", "1,5", "1,3", "5,3", "3,")
	w.gives("who=ann&least=6", "1,5", "1,3", "3,")
}

func TestGroups(t *testing.T) {
	w := shop(t)
	w.publish("params: {rate: 2}", everyOrder, "l: {dataset: customers, on: {customer: name}}", "p: {group_by: [{country: l.country}]}",
		"w:", "  fields: {orders: count(), days: count_distinct(r.day), sum: sum(r.total) * params.rate}", "  having: w.orders > 1", "  top: {order: sum}")
	w.gives("", ",2,2,2.20", "DE,4,3,104.50")
	w.gives("rate=-1", "DE,4,3,-52.25", ",2,2,-1.10")

	w.publish("params: {who: {}}", "r: {dataset: orders, index: by_customer, key: params.who}", "p: {group_by: []}",
		"w: {fields: {who: params.who, orders: count(), sum: sum(r.total)}}")
	w.gives("who=ann", "ann,3,45.25")
	w.gives("who=nobody", "nobody,0,")
}

func TestOrderAndLimit(t *testing.T) {
	w := newWorld(t)
	w.chunkBytes = 4000
	var lines []string
	for id := range 20_000 {
		lines = append(lines, fmt.Sprintf("%d,%d", id, id*7919%1000))
	}
	w.append("scores", w.shapeOf("id:int score:int", "by_id=id"), lines...)

	w.publish(`params: {n: 3}`, "r: scores", "w: {top: {order: score(desc), limit: params.n}}")
	w.gives("", "321,999", "1321,999", "2321,999")
	require.Contains(t, w.body("n=0"), `"more":true,"rows":[]`)
	w.refuses("n=-1", query.ErrArgument, "params.n, cannot be -1")
	w.refuses("n=10001", query.ErrLimit, "more than 10000 rows, which is the query's max_rows")

	w.publish("params: {from: 0}", "r: {dataset: scores, from: params.from}", "w: {fields: {id: r.id}, top: {limit: 2}}", "max_scanned: 5")
	require.Contains(t, w.body("from=19997"), `"more":true,"rows":[{"id":19997},{"id":19998}]`)
	require.Contains(t, w.body("from=19998"), `"more":false,"rows":[{"id":19998},{"id":19999}]`)
}

func TestTooMuchIsRefusedAndNeverCutShort(t *testing.T) {
	w := shop(t)
	w.publish("params: {to: 0}", "r: {dataset: orders, index: by_id, to: params.to}", justIDs, "max_rows: 2")
	w.gives("to=2", "1", "2")
	w.refuses("to=3", query.ErrLimit, "more than 2 rows")

	w.publish("params: {to: 0}", "r: {dataset: orders, index: by_id, to: params.to}", "filter: r.id == 1", justIDs, "max_scanned: 4")
	w.gives("to=4", "1")
	w.refuses("to=5", query.ErrLimit, "more than 4 rows, which is the query's max_scanned")

	w.publish("params: {text: {}}", everyOrder, "w: {fields: {text: params.text}}")
	w.refuses("text="+strings.Repeat("x", 5<<20), query.ErrLimit, "32 MiB")

	w.publish("params: {id: {type: int}}", everyOrder, "w: {fields: {share: 1/(r.id - params.id)}}")
	w.refuses("id=3", query.ErrRow, `field "share"`)
	w.gives("id=0", "1", "0", "0", "0", "0", "0", "0")
}

func TestFormats(t *testing.T) {
	w := newWorld(t)
	shape := w.shapeOf(`id:int <a&"b">:string? sum:decimal2`, "by_id=id")
	rows := w.rowsOf(shape.Schema, "9007199254740993,x,1234567890123456.78", "9007199254740994,x,0", "9007199254740995,x,0")
	rows.Columns[1] = column.Of(column.String.OrNull(), "=1+1 <&]]>\r\n", nil, "bell\a")
	w.commit(dataset.Change{Dataset: "odd", Operation: dataset.Append, Shape: shape}, rows)
	w.publish("r: odd")
	require.Contains(t, w.body(""), `{"id":9007199254740993,"<a&\"b\">":"=1+1 <&]]>\r\n","sum":1234567890123456.78}`)
	require.Contains(t, w.body("format=json_strings"), `{"id":"9007199254740994","<a&\"b\">":null,"sum":"0.00"}`)
	require.Contains(t, w.body("format=csv"), "9007199254740993,\"=1+1 <&]]>\r\n\",1234567890123456.78\n")
	require.Contains(t, w.body("format=spreadsheet"), `"=""9007199254740993""","'=1+1`)

	type field struct {
		Name     string `xml:"name,attr"`
		Null     bool   `xml:"null,attr"`
		Encoding string `xml:"encoding,attr"`
		Value    string `xml:",chardata"`
	}
	var reply struct {
		Code int `xml:"code,attr"`
		Data struct {
			Version int `xml:"version,attr"`
		} `xml:"data"`
		Fields []field `xml:"rows>row>field"`
	}
	require.NoError(t, xml.Unmarshal([]byte(w.body("format=xml")), &reply))
	require.Equal(t, [2]int{1, 1}, [2]int{reply.Code, reply.Data.Version})
	name := shape.Schema[1].Name
	require.Equal(t, []field{{name, false, "", "=1+1 <&]]>\r\n"}, {name, true, "", ""}, {name, false, "base64", "YmVsbAc="}},
		[]field{reply.Fields[1], reply.Fields[4], reply.Fields[7]})
}

// train stores the model slope*total + 1.
func (w *world) train(slope float64) {
	trained := &model.Model{
		Algorithm: model.LinearRegression, Target: &model.Feature{Name: "tip", Kind: model.Number, Scale: 1},
		Features: model.Features{{Name: "total", Kind: model.Number, Scale: 1}}, Weights: []model.Weights{{slope, 1}},
	}
	rows, err := trained.Table(column.Type{})
	require.NoError(w, err)
	w.commit(dataset.Change{Dataset: "tips", Operation: dataset.Replace, Shape: dataset.Shape{Schema: model.Schema(trained.Algorithm, column.Type{})}}, rows)
}

func TestModels(t *testing.T) {
	w := shop(t)
	w.train(2)
	w.publish(`params: {total: {type: "float?"}}`, "m: tips")
	require.Contains(t, w.body("total=4"), `"data":{"tips":1},"more":false,"rows":[{"prediction":9}]`)
	w.refuses("", query.ErrArgument, `"total"`)
	w.train(3)
	w.status()
	w.gives("total=4", "13")

	w.publish(everyOrder, "m: tips", "filter: m.prediction > 60", "w: {fields: {id: r.id, tip: m.prediction}}")
	w.gives("", "2,62.5", "3,91")
	w.publish("params: {id: {type: int}}", byID, "m: {dataset: tips, features: {total: r.id * 10}}", "w: {fields: {tip: m.prediction}}")
	w.gives("id=2", "61")

	require.ErrorContains(t, w.tryPublish("m: tips"), `the model needs "total"`)
	require.ErrorContains(t, w.tryPublish("params: {total: 1}", everyOrder, "m: tips"), "could be params.total or r.total")
	require.ErrorContains(t, w.tryPublish("params: {total: x}", "m: tips"), "here it is of type string")
	require.ErrorContains(t, w.tryPublish("m: orders"), `the dataset "orders"`)
}
