package database_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
)

func TestMain(m *testing.M) { harness.Main(m) }

// site is a project, and a PostgreSQL database of its own.
type site struct {
	*harness.Project
	t          *testing.T
	url        *url.URL
	connection *pgx.Conn
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()) }

func connect(t *testing.T, address string) *pgx.Conn {
	connection, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close(context.Background()) })
	return connection
}

func newSite(t *testing.T) *site {
	address, name := testenv.Require(t, "RUNNEL_TEST_POSTGRES"), uniqueName()
	t.Parallel()
	admin := connect(t, address)
	_, err := admin.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
		require.NoError(t, err)
	})
	own, err := url.Parse(address)
	require.NoError(t, err)
	own.Path = "/" + name
	s := &site{Project: harness.Local(t), t: t, url: own, connection: connect(t, own.String())}
	s.keepPassword()
	return s
}

// keepPassword gives the password to the processes that do not start a run from its script.
func (s *site) keepPassword() {
	password, _ := s.url.User.Password()
	s.Write("runnel.json", fmt.Sprintf(`{"credentials": {%q: %q}}`, s.url.Host, password))
}

func (s *site) exec(sql string) {
	s.t.Helper()
	_, err := s.connection.Exec(s.t.Context(), sql)
	require.NoError(s.t, err)
}

// ask returns the rows of a query as the server spells them, between semicolons.
func (s *site) ask(query string) (answer string) {
	s.t.Helper()
	s.exec("SET TimeZone = 'UTC'")
	require.NoError(s.t, s.connection.QueryRow(s.t.Context(), "SELECT coalesce(string_agg(q::text, ';'), '') FROM ("+query+") AS q").Scan(&answer))
	return answer
}

// script saves nodes that are each a line of YAML, with URL for the database's.
func (s *site) script(nodes ...string) {
	s.Write("job.yaml", strings.ReplaceAll("nodes:\n  "+strings.Join(nodes, "\n  "), "URL", fmt.Sprintf("%q", s.url)))
}

func (s *site) show(table string) string {
	return s.Run("show", table, "--keyspace", "job", "--format", "csv", "--limit", "0")
}

// fails runs the script, and returns all that it printed.
func (s *site) fails(code int) string {
	result := s.Exits(code, "run", "job.yaml")
	return result.Stdout + result.Stderr
}

const ordersNode = `orders: {r: {urls: [orders.csv], columns: {id: int, total: decimal2}}}`

func saves(settings string) string {
	return "save: {r: orders, w: {postgres: {url: URL, table: sales, " + settings + "}}}"
}
