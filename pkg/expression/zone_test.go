package expression

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Go reads ZONEINFO once, so the test runs itself again on a host where Berlin is always at +09:00.
func TestZonesIgnoreTheHost(t *testing.T) {
	const forged = "RUNNEL_TEST_FORGED_ZONES"
	if os.Getenv(forged) == "" {
		folder := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(folder, "Europe"), fs.ModePerm))
		rules := "TZif" + string(make([]byte, 32)) + "\x00\x00\x00\x01\x00\x00\x00\x02" + "\x00\x00\x7e\x90\x00\x00" + "X\x00"
		require.NoError(t, os.WriteFile(filepath.Join(folder, "Europe", "Berlin"), []byte(rules), 0o600))
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), forged+"=1", "ZONEINFO="+folder)
		said, err := again.CombinedOutput()
		require.NoError(t, err, string(said))
		return
	}
	noon := time.Date(2024, time.July, 1, 12, 0, 0, 0, time.UTC)
	hosts, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	require.Equal(t, 21, noon.In(hosts).Hour())
	ours, err := findZone("Europe/Berlin")
	require.NoError(t, err)
	require.Equal(t, 14, noon.In(ours).Hour())
}
