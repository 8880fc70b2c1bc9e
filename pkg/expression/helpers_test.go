package expression

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

var rewrite = flag.Bool("rewrite", false, "rewrite golden files and generated docs")

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func nullable(t column.Type) column.Type {
	t.Nullable = true
	return t
}

func mustCompile(t testing.TB, source string, scope Scope) *Expression {
	compiled, err := Compile(source, scope)
	require.NoError(t, err, source)
	return compiled
}

func reportPerRow(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*column.BatchRows), "ns/row")
}

// requireCurrent checks that a file is what update makes of it, or rewrites it.
func requireCurrent(t *testing.T, path string, update func(string) string) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	old := strings.ReplaceAll(string(content), "\r\n", "\n")
	if *rewrite {
		require.NoError(t, os.WriteFile(path, []byte(update(old)), 0o644))
		return
	}
	require.Equal(t, old, update(old), "run go test ./pkg/expression -rewrite, and review the change")
}
