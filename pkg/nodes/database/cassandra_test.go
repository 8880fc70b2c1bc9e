package database_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/store/cassandra"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
)

func TestCassandra(t *testing.T) {
	address, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_STORE"))
	require.NoError(t, err)
	t.Parallel()
	session, _, err := cassandra.Session(address.String(), true) // As a confined run connects.
	require.NoError(t, err)
	t.Cleanup(session.Close)
	keyspace := uniqueName()
	require.NoError(t, session.Query("CREATE KEYSPACE "+keyspace+" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}").Exec())
	t.Cleanup(func() { assert.NoError(t, session.Query("DROP KEYSPACE "+keyspace).Exec()) })
	address.Path = "/" + keyspace
	ask := func(query string) (rows []string) {
		found := session.Query(strings.Replace(query, "FROM ", "FROM "+keyspace+".", 1)).Iter()
		for row := ""; found.Scan(&row); {
			rows = append(rows, row)
		}
		require.NoError(t, found.Close())
		return rows
	}
	s := &site{Project: harness.Local(t), t: t, url: address}
	s.keepPassword()
	save := func(key, rows string) {
		s.Write("a.csv", "k,n,d,day,at,ok\n"+rows)
		s.script(`t: {r: {urls: [a.csv], columns: {k: "string?", n: int, d: "decimal2?", day: "date?", at: "datetime?", ok: "bool?"}}}`,
			`save: {r: t, w: {cassandra: {url: URL, table: Sales, key: `+key+`}}}`)
	}

	save("[k, n]", "a,1,-12.50,1969-12-30,2024-01-02T03:04:05.678Z,true\na,2,1,,,\n")
	s.Run("run", "job.yaml")
	save("[k, n]", "a,2,,,,false\n")
	s.Run("run", "job.yaml")
	s.Run("rerun", "2", "--keyspace", "job")
	want := []string{
		`{"k": "a", "n": 1, "at": "2024-01-02 03:04:05.678Z", "d": -12.50, "day": "1969-12-30", "ok": true}`,
		`{"k": "a", "n": 2, "at": null, "d": null, "day": null, "ok": false}`,
	}
	assert.Equal(t, want, ask(`SELECT JSON * FROM "Sales"`))

	for _, refused := range [][3]string{
		{"[k, n]", "b,1,,,,\nb,1,2,,,\n", "more than one row has"},
		{"[k, n]", "b,1,,,,\n,2,,,,\n", "no part may be null"},
		{"[k, n, ok]", "b,1,,,,true\nb,1,,,,false\n", `the primary key of table "Sales" has "k", "n"`},
	} {
		save(refused[0], refused[1])
		assert.Contains(t, s.fails(1), refused[2])
	}
	assert.Equal(t, want, ask(`SELECT JSON * FROM "Sales"`))

	long := strings.Repeat("x", 40_000)
	s.Write("a.csv", "n,a,b\n1,"+long+","+long+"\n")
	const wide = `t: {r: {urls: [a.csv], columns: {n: int, a: string, b: string}}}`
	s.script(wide, `save: {r: t, w: {cassandra: {url: URL, table: wide, key: [n, a, b]}}}`)
	assert.Contains(t, s.fails(1), "all together over 64 KiB")
	s.script(wide, `save: {r: t, w: {cassandra: {url: URL, table: shop.wide, key: n}}}`)
	assert.Contains(t, s.fails(2), "letters, digits and underscores")
	// The server has the limits that those two checks assume.
	assert.Error(t, session.Query("CREATE TABLE "+keyspace+`."shop.wide" (n int PRIMARY KEY)`).Exec())
	require.NoError(t, session.Query("CREATE TABLE "+keyspace+".wide (n int, a text, b text, PRIMARY KEY (n, a, b))").Exec())
	assert.ErrorContains(t, session.Query("INSERT INTO "+keyspace+".wide (n, a, b) VALUES (1, ?, ?)", long, long).Exec(), "65535")

	runExample(s.Project, "table_cassandra", address.String())
	assert.Equal(t, []string{`{"id": 4, "customer": null, "total": 30.00}`}, ask("SELECT JSON * FROM orders WHERE id = 4"))
}
