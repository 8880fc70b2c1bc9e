package database_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/internal/examples"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/test/harness"
)

func TestEveryTypeSurvivesARoundTrip(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE TABLE a (i int8 NOT NULL, b bool, f float8, d numeric(18,2), s text, day date, at timestamptz);
		INSERT INTO a VALUES (-9223372036854775808, true, 'NaN', -9999999999999999.99, E'a"\n\\ é', '0001-01-01', '1969-12-31 23:59:59.999Z'),
			(0, false, 0.1, 0, '', '2024-02-29', '2024-01-01 10:00+02'), (1, null, null, null, null, null, null)`)
	s.script(`t: {r: {postgres: {url: URL, table: a}}}`, `save: {r: t, w: {postgres: {url: URL, table: 'public.B"; DROP TABLE a', mode: append, key: i}}}`)
	s.Run("run", "job.yaml")
	assert.Equal(t, s.ask("SELECT * FROM a"), s.ask(`SELECT * FROM "B""; DROP TABLE a"`))
	assert.Contains(t, s.show("t"), "0,false,0.1,0.00,")
}

func TestNumericsAgreeWithTheServer(t *testing.T) {
	s := newSite(t)
	s.exec(`SELECT setseed(0.5); CREATE TABLE a AS SELECT n * 1 AS p0, n * 0.001 AS p3, n * 0.0001 AS p4, n * 0.00001 AS p5, n * 1e-18 AS p18 FROM
		(SELECT trunc(((random() - 0.5) * 10 ^ (i % 17))::numeric) AS n FROM generate_series(1, 9000) AS i) AS q`)
	s.script(`t: {r: {postgres: {url: URL, table: a}}}`, `save: {r: t, w: {postgres: {url: URL, table: b, mode: replace}}}`)
	s.Run("run", "job.yaml")
	assert.Equal(t, "(9000,0)", s.ask("SELECT count(*), (SELECT count(*) FROM (TABLE a EXCEPT ALL TABLE b) AS lost) FROM b"))
}

func TestReading(t *testing.T) {
	s := newSite(t)
	for query, want := range map[string]string{
		`SELECT unnest('[0:2]={4,null,6}'::int2[]) AS n;`:                           "n\n4\n\"\"\n6\n",
		`SELECT 0.1::float4 AS "Net amount", 1.005 AS d, '1 day'::interval AS span`: "Net_amount,d,span\n0.1,1.005,P1D\n",
	} {
		s.script("t:\n    r:\n      postgres:\n        url: URL\n        query: >-\n          " + query)
		s.Run("run", "job.yaml")
		assert.Equal(t, want, s.show("t"))
	}
	s.script(`t: {r: {postgres: {url: URL, query: "SELECT now()::date + '0:00:00.000001'::time AS at"}}}`)
	assert.Contains(t, s.fails(0), "times cut to the millisecond, which is all that a datetime holds: 1")
}

func TestReadingRefuses(t *testing.T) {
	s := newSite(t)
	s.exec("CREATE TABLE a (n int); INSERT INTO a VALUES (1)")
	for query, want := range map[string]string{
		`SELECT 10000000000000000.00::numeric(20,2) AS d`: `row 1, column "d": the number has more than 18 digits`,
		`SELECT 'NaN'::numeric(5,2) AS d`:                 "infinite or not a number",
		`SELECT 'infinity'::date AS d`:                    "infinite or not a number",
		`SELECT 1 / (3 - n) FROM generate_series(1, 5) n`: "division by zero",
		`DELETE FROM a RETURNING n`:                       "read-only transaction",
	} {
		s.script(`t: {r: {postgres: {url: URL, query: "` + query + `"}}}`)
		assert.Contains(t, s.fails(1), want)
	}
	for settings, want := range map[string]string{
		`query: "SELECT 1; DELETE FROM a"`: "multiple commands",
		`query: "SELECT 1 / 3.0 AS d"`:     `column "d": the number has more than 18 digits`,
		`table: absent`:                    `relation "absent" does not exist`,
		`table: a, query: SELECT 1`:        `give either "table" or "query"`,
	} {
		s.script(`t: {r: {postgres: {url: URL, ` + settings + `}}}`)
		assert.Contains(t, s.fails(2), want)
	}
	assert.Equal(t, "(1)", s.ask("TABLE a"))
}

func TestAParameterIsAValue(t *testing.T) {
	s := newSite(t)
	s.script(`t: {r: {postgres: {url: URL, query: "SELECT {who}::text AS who"}}}` + "\nparams: {who: {type: string}}")
	s.Run("run", "job.yaml", "--set", "who=x'; --")
	assert.Equal(t, "who\nx'; --\n", s.show("t"))
	s.script(`t: {r: {postgres: {url: URL, query: "SELECT '{who}' AS who"}}}` + "\nparams: {who: {default: x}}")
	assert.Contains(t, s.fails(2), "with no quotes around it")
}

func TestAnUndeclaredParameterCannotChangeAQuery(t *testing.T) {
	s := newSite(t)
	s.script(`t: {r: {postgres: {url: URL, query: "SELECT n FROM generate_series(1, 3) n WHERE n::text = '{n}'"}}}`)
	s.Run("run", "job.yaml", "--set", "n=2")
	assert.Equal(t, "n\n2\n", s.show("t"))
	s.Write("params.json", `{"n": "2' OR 'a' = 'a"}`)
	assert.Contains(t, s.Exits(2, "run", "job.yaml", "--params", "params.json").Stderr, `declare it under "params"`)
	s.script(`t: {r: {postgres: {url: URL, query: "{whole}"}}}`)
	s.Run("run", "job.yaml", "--set", "whole=SELECT 7 AS n")
	assert.Equal(t, "n\n7\n", s.show("t"))
}

func TestARerunTakesInChangedRowsOnlyIfAsked(t *testing.T) {
	s := newSite(t)
	s.exec("CREATE TABLE a (n int); INSERT INTO a VALUES (1)")
	s.script(`t: {r: {postgres: {url: URL, table: a}}}`)
	s.Run("run", "job.yaml")
	s.exec("UPDATE a SET n = 2")
	s.Run("rerun", "1", "--keyspace", "job")
	assert.Equal(t, "n\n1\n", s.show("t"))
	s.Run("rerun", "2", "--keyspace", "job", "--changed")
	assert.Equal(t, "n\n2\n", s.show("t"))
}

func TestAnExistingTableChangesNoValue(t *testing.T) {
	s := newSite(t)
	s.Write("orders.csv", "id,total\n1,2.50\n40000,1.25\n")
	s.script(ordersNode, saves("mode: replace"))
	for columns, want := range map[string]string{
		"id int2, total numeric":           `field "id", value 40000: the column cannot hold it exactly`,
		"id int, total numeric(9,1)":       `field "total", value 1.25: the column cannot hold it exactly`,
		"id int, total float8":             "which a column of double precision cannot hold exactly",
		"id int CHECK (id < 9), total dec": "violates check constraint",
		"id int":                           `column "total" does not exist`,
	} {
		s.exec("DROP TABLE IF EXISTS sales; CREATE TABLE sales (" + columns + "); INSERT INTO sales VALUES (7)")
		assert.Contains(t, s.fails(1), want)
		assert.Equal(t, "(7)", s.ask("SELECT id FROM sales"))
	}
	s.exec("DROP TABLE sales; CREATE TABLE sales (n serial, total numeric(9,3), id int); INSERT INTO sales (id) VALUES (7)")
	s.Run("run", "job.yaml")
	assert.Equal(t, "(2,2.500,1);(3,1.250,40000)", s.ask("TABLE sales"))
}

func TestTextFillsUUIDsEnumsAndJSON(t *testing.T) {
	s := newSite(t)
	s.exec(`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE a (id uuid, m mood, j jsonb, v varchar(3)); CREATE TABLE b (LIKE a);
		INSERT INTO a VALUES (gen_random_uuid(), 'ok', '[1, 2.50]', 'abc')`)
	s.script(`t: {r: {postgres: {url: URL, table: a}}}`, `save: {r: t, w: {postgres: {url: URL, table: b, mode: append}}}`)
	s.Run("run", "job.yaml")
	assert.Equal(t, s.ask("TABLE a"), s.ask("TABLE b"))
}

func TestAWriteWaitsForTheChecksOfOtherNodes(t *testing.T) {
	s := newSite(t)
	s.Write("orders.csv", "id,total\n1,-2.50\n")
	s.script(ordersNode, saves("mode: append"), `audit: {r: orders, checks: [{assert: "sum(audit.total) > 0"}]}`)
	assert.Contains(t, s.fails(1), "audit")
	assert.Equal(t, "(t)", s.ask("SELECT to_regclass('sales') IS NULL"))
	s.Write("orders.csv", "id,total\n1,2.50\n")
	s.Run("rerun", "1", "--keyspace", "job", "--changed")
	assert.Equal(t, "(1,2.50)", s.ask("TABLE sales"))
}

func TestARerunDoesNotAppendTwice(t *testing.T) {
	s := newSite(t)
	s.Write("orders.csv", "id,total\n1,2.50\n")
	s.script(ordersNode, saves("mode: append"))
	s.Run("run", "job.yaml")
	again := s.Exits(0, "rerun", "1", "--keyspace", "job")
	assert.Contains(t, again.Stdout+again.Stderr, "nothing was appended, since run 1 has written the same rows")
	s.Write("orders.csv", "id,total\n1,3.50\n2,1\n")
	again = s.Exits(1, "rerun", "2", "--keyspace", "job", "--changed")
	assert.Contains(t, again.Stdout+again.Stderr, "run 1, which this one corrects, has already written other rows")
	assert.Equal(t, "(1,2.50)", s.ask("TABLE sales"))
	s.exec("DELETE FROM sales; DELETE FROM runnel_writes")
	s.Run("rerun", "3", "--keyspace", "job")
	s.Run("run", "job.yaml")
	assert.Equal(t, "(4)", s.ask("SELECT count(*) FROM sales"), "a new run is meant to append")
}

func TestStartingFromAGateAndThenApprovingARerunAppendsOnce(t *testing.T) {
	s := newSite(t)
	s.Write("orders.csv", "id,total\n1,2.50\n")
	s.script(ordersNode, strings.Replace(saves("mode: append"), "r: orders", "r: orders, start_policy: manual", 1))
	s.Exits(3, "run", "job.yaml")
	s.Run("run", "job.yaml", "--start", "save")
	s.Write("orders.csv", "id,total\n1,3.50\n")
	s.Exits(3, "rerun", "1", "--keyspace", "job", "--changed")
	approved := s.Exits(1, "approve", "3", "save", "--keyspace", "job")
	assert.Contains(t, approved.Stdout+approved.Stderr, "has already written other rows")
	assert.Equal(t, "(1,2.50)", s.ask("TABLE sales"))
}

func TestARerunReplacesAgain(t *testing.T) {
	s := newSite(t)
	s.Write("orders.csv", "id,total\n1,2.50\n")
	s.script(ordersNode, saves("mode: replace, key: id"))
	s.Run("run", "job.yaml")
	s.Write("orders.csv", "id,total\n2,3.50\n3,0\n")
	s.Run("rerun", "1", "--keyspace", "job", "--changed")
	assert.Equal(t, "(2,3.50);(3,0.00)", s.ask("TABLE sales"))
	s.Write("orders.csv", "id,total\n2,3.50\n2,0\n")
	assert.Contains(t, s.fails(1), "more than one row has id")
}

func TestNoPasswordIsShownOrStored(t *testing.T) {
	s := newSite(t)
	password, _ := s.url.User.Password()
	s.Remove("runnel.json")
	s.exec("CREATE TABLE a AS SELECT 1 AS id")
	s.script(`orders: {r: {postgres: {url: URL, table: a}}}`, saves("mode: replace"))
	result := s.Exits(0, "run", "job.yaml")
	assert.NotContains(t, result.Stdout+result.Stderr, password)
	assert.Equal(t, -1, strings.Index(s.Stored(), password))
	result = s.Exits(1, "rerun", "1", "--keyspace", "job")
	assert.Contains(t, result.Stdout+result.Stderr, `give it to this process in the "credentials" setting`)

	s.url.User = url.UserPassword(s.url.User.Username(), "wrong-word")
	for query, want := range map[string]string{"": "password authentication failed", "sslmode=odd": "sslmode is invalid"} {
		s.url.RawQuery = query
		s.script(`orders: {r: {postgres: {url: URL, table: a}}}`)
		printed := s.fails(2)
		assert.Contains(t, printed, want)
		assert.NotContains(t, printed, "wrong-word")
	}
}

// runExample runs a kind's example from the reference against a database.
func runExample(p *harness.Project, kindName, address string) node.Example {
	kind, _ := examples.Attach(nodes.Builtin()).Kind(kindName)
	example := kind.Examples[0]
	for name, content := range example.Inputs {
		p.Write(name, content)
	}
	p.Write("job.yaml", example.Script)
	p.Run("run", "job.yaml", "--set", "database="+address)
	return example
}

func TestPostgresExamples(t *testing.T) {
	s := newSite(t)
	assert.Equal(t, runExample(s.Project, "postgres_table", s.url.String()).Tables["squares"], s.show("squares"))
	runExample(s.Project, "table_postgres", s.url.String())
	assert.Equal(t, "(1,ann,12.50);(2,bob,80.00);(3,ann,7.25);(4,,30.00)", s.ask("TABLE orders"))
}

func TestAVarcharLosesNoSpaces(t *testing.T) {
	s := newSite(t)
	s.exec("CREATE TABLE sales (code varchar(2))")
	s.script(`orders: {r: {postgres: {url: URL, query: "SELECT 'é ' AS code"}}}`, saves("mode: append"))
	s.Run("run", "job.yaml")
	s.script(`orders: {r: {postgres: {url: URL, query: "SELECT 'ab ' AS code"}}}`, saves("mode: append"))
	assert.Contains(t, s.fails(1), "cannot hold it exactly")
	assert.Equal(t, `("é ")`, s.ask("TABLE sales"))
}
