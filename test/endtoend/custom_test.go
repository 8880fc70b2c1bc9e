package endtoend

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

func TestCustomExample(t *testing.T) {
	t.Parallel()
	p := harness.Local(t)
	p.Copy(filepath.Join(harness.Root(), "examples", "custom"), ".")
	require.Less(t, strings.Count(p.Read("main.go"), "\n"), 60)
	require.Contains(t, p.Exits(2, "validate", "script.yaml").Stderr, "split", "the stock binary lacks the kind")

	// Runnel's own sums cover all that the example needs, so the build stays off the network.
	sums, err := os.ReadFile(filepath.Join(harness.Root(), "go.sum"))
	require.NoError(t, err)
	p.Write("go.sum", string(sums))
	edit(p, "go.mod", "../..", `"`+filepath.ToSlash(harness.Root())+`"`)
	p.Binary = p.Path("custom.exe")
	build := exec.Command("go", "build", "-mod=mod", "-o", p.Binary, ".")
	build.Dir = p.Folder
	said, err := build.CombinedOutput()
	require.NoError(t, err, string(said))

	p.Run("run", "script.yaml")
	require.Equal(t, "card,label\n************4242,gift\n************4242,urgent\n************4444,repeat\n", p.Run("show", "labels", "--format", "csv"))
}
