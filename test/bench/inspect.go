package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// measureInspection times the ways to look at a large table, and counts the bytes that each reads.
// The table's second copy differs from the first in a few rows.
func measureInspection(ctx context.Context, b *bench, w workload, folder string) ([]result, error) {
	runnel := func(arguments ...string) []string {
		return append(append([]string{b.runnel}, arguments...), "--store", "kept", "--keyspace", "large")
	}
	for _, surcharge := range []string{"0", "1"} {
		if _, err := execute(b.command(ctx, folder, runnel("run", "script.yaml", "--set", "surcharge="+surcharge)...)); err != nil {
			return nil, err
		}
	}
	deep := strconv.Itoa(int(4_900_000 * b.scale))
	var contenders []contender
	for _, line := range [][]string{
		{"status", "2"}, {"show", "items"}, {"show", "items", "--offset", deep}, {"show", "items", "--where", "r.price < 0"},
		{"profile", "items", "--columns", "price"}, {"profile", "items"},
		{"diff", "items", "--key", "order_id,order_item_id", "--no-totals"}, {"diff", "items", "--key", "order_id,order_item_id"},
	} {
		contenders = append(contenders, contender{name: strings.Join(line, " "), run: func() (sample, error) {
			// A shell's count of bytes takes in those of a child that has ended.
			s, err := execute(b.command(ctx, folder, append([]string{"sh", "-c", `"$@" >/dev/null && cat /proc/$$/io`, "sh"}, runnel(line...)...)...))
			s.printed = readFigure(metric(s.printed, "rchar:"))
			return s, err
		}})
	}
	kept := site{bench: b, folder: folder, store: "kept", name: "large"}
	token, err := kept.newToken(ctx, "admin")
	if err != nil {
		return nil, err
	}
	server, address, err := kept.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer kill(server)
	for _, path := range []string{"", "/tables/items/rows", "/tables/items/rows?from=" + deep, "/tables/items/profile?columns=price"} {
		contenders = append(contenders, contender{name: "GET …/runs/2" + path, run: func() (sample, error) {
			before, start := bytesRead(server.Process), time.Now()
			_, err := fetch(ctx, "http://"+address+"/api/keyspaces/large/runs/2"+path, token)
			return sample{wall: time.Since(start), printed: readFigure(bytesRead(server.Process) - before)}, err
		}})
	}
	t := trial{workload: w, folder: folder, runs: b.runs, cold: b.cold, settle: func() {}}
	return t.run(contenders)
}

func readFigure(bytes float64) string { return fmt.Sprint("megabytes_read=", bytes/1e6) }

func bytesRead(process *os.Process) float64 {
	counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", process.Pid)) // Only Linux has it.
	return metric(string(counts), "rchar:")
}
