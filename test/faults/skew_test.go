//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

const (
	crowdRows = 20_000_000
	// Nine rows in ten have key 0, and the others a key each. The other table has each key once.
	keyRows  = crowdRows/10 + 1
	capBytes = 1 << 30
)

// TestCrowdedKey runs lookups while the kernel refuses the process more than a gigabyte of writable memory.
func TestCrowdedKey(t *testing.T) {
	needLong(t)
	input := harness.Local(t)
	var crowdSum, keysSum, keysSumByCrowd int
	writeRows(t, input.Path("crowd.csv"), crowdRows, func(n int) (key, amount int) {
		if n%10 == 9 {
			key = n/10 + 1
		}
		crowdSum, keysSumByCrowd = crowdSum+n, keysSumByCrowd+key+7
		return key, n
	})
	writeRows(t, input.Path("keys.csv"), keyRows, func(n int) (key, amount int) {
		keysSum += n + 7
		return n, n + 7
	})
	const (
		pairs   = "{key: r.key, label: r.label, other: l.label, left: r.amount, right: l.amount}"
		grouped = "{key: r.key, label: r.label, other: max(l.label), left: r.amount, right: sum(l.amount)}"
	)
	for _, c := range []struct {
		left, right, fields string
		want                [3]int
	}{
		{"crowd", "keys", pairs, [3]int{crowdRows, crowdSum, keysSumByCrowd}},
		{"crowd", "keys", grouped, [3]int{crowdRows, crowdSum, keysSumByCrowd}},
		{"keys", "crowd", pairs, [3]int{crowdRows, keysSumByCrowd, crowdSum}},
		{"keys", "crowd", grouped, [3]int{keyRows, keysSum, crowdSum}},
	} {
		t.Run(fmt.Sprintf("left=%s,grouped=%v", c.left, c.fields == grouped), func(t *testing.T) {
			p := harness.Local(t)
			p.Write("job.yaml", fmt.Sprintf(`nodes:
  crowd: {r: {urls: [%q], columns: &columns {key: int, amount: int, label: string}}}
  keys: {r: {urls: [%q], columns: *columns}}
  joined: {r: %s, l: {table: %s, on: [key], join_type: inner, group: %v}, w: {fields: %s}}
  total: {r: joined, p: {group_by: []}, w: {fields: {rows: count(), left: sum(r.left), right: sum(r.right)}}}
  write: {r: total, w: {url_template: out.csv}}`,
				input.Path("crowd.csv"), input.Path("keys.csv"), c.left, c.right, c.fields == grouped, c.fields))
			runCapped(t, p)
			require.Equal(t, fmt.Sprintf("%d,%d,%d", c.want[0], c.want[1], c.want[2]), strings.Fields(p.Read("out.csv"))[1])
		})
	}
}

func runCapped(t *testing.T, p *harness.Project) {
	// A child starts with this process's peak as its own, so that peak is reset.
	debug.FreeOSMemory()
	require.NoError(t, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	runnel, began := p.Binary, time.Now()
	p.Binary = "/bin/sh"
	process := p.Start("-c", fmt.Sprintf(`ulimit -d %d && exec "$0" run job.yaml --workers 2`, capBytes>>10), runnel)
	peak := process.Wait().SysUsage().(*syscall.Rusage).Maxrss << 10
	process.Exits(0)
	require.Less(t, int(peak), capBytes)
	t.Logf("%v, and at most %d MiB resident", time.Since(began).Round(time.Second/10), peak>>20)
}

func writeRows(t *testing.T, path string, count int, row func(n int) (key, amount int)) {
	file, err := os.Create(path)
	require.NoError(t, err)
	text := bufio.NewWriter(file)
	fmt.Fprintln(text, "key,amount,label")
	for n := range count {
		key, amount := row(n)
		fmt.Fprintf(text, "%d,%d,a label of row number %012d\n", key, amount, n)
	}
	require.NoError(t, text.Flush())
	require.NoError(t, file.Close())
}
