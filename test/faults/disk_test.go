//go:build unix

package faults

import (
	"os"
	"os/exec"
	"strings"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

const diskBytes = 16 << 20

// mountFullDisk makes a folder a file system with only that much room, and returns the file that takes the rest.
func (r *trial) mountFullDisk(folder string, room int) (ballast string) {
	require.NoError(r.t, os.Mkdir(r.Path(folder), 0o700))
	if said, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", r.Path(folder)).CombinedOutput(); err != nil {
		r.t.Skipf("a full disk needs the right to mount a tmpfs: %v: %s", err, said)
	}
	r.t.Cleanup(func() { require.NoError(r.t, exec.Command("umount", r.Path(folder)).Run()) })
	ballast = folder + "/.ballast"
	r.Write(ballast, strings.Repeat("x", diskBytes-room))
	return ballast
}

func outputFolderFull(r *trial) {
	ballast := r.mountFullDisk("out", r.random.IntN(len(r.want["ranking.csv"])))
	r.launch()
	r.requireLogged("no space left on device")
	harness.Await(r.t, "an attempt to end", func() bool { return len(r.attempts(ended(run.OutcomeUnavailable))) > 0 })
	for name, content := range r.output() {
		require.True(r.t, content == r.want[name], "%s is partial", name)
	}
	r.Remove(ballast)
	r.finish()
}

func localStoreFull(r *trial) {
	const roomToStart = 300 << 10
	ballast := r.mountFullDisk("disk", roomToStart+r.random.IntN(1<<20))
	delete(r.Env, "RUNNEL_QUEUE")
	r.Env["RUNNEL_STORE"] = r.Path("disk/store")
	r.toolbelt = r.Start(runJob...)
	r.toolbelt.Says(storeOutage)
	require.Equal(r.t, run.Running, r.status().State)
	require.NotEmpty(r.t, r.attempts(ended(run.OutcomeSucceeded)), "the disk filled before the work began")
	r.Remove(ballast)
	r.finish()
}
