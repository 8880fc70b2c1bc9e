package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// measureNodes times tiny chains of two lengths, to learn what each further node adds.
func measureNodes(ctx context.Context, b *bench, w workload, folder string) ([]result, error) {
	const further = 20
	var results [2][]result
	for i, nodes := range []int{0, further} {
		script := "nodes:\n  n0: {r: {urls: [rows.csv]}}\n"
		for n := range nodes {
			script += fmt.Sprintf("  n%d: {r: n%d, w: {add: {amount: r.amount * 1}}}\n", n+1, n)
		}
		script += fmt.Sprintf("  write: {r: n%d, w: {url_template: out/rows.csv}}\n", nodes)
		if err := errors.Join(os.WriteFile(filepath.Join(folder, "script.yaml"), []byte(script), 0o644), os.RemoveAll(filepath.Join(folder, "expected"))); err != nil {
			return nil, err
		}
		var err error
		if results[i], err = b.measureScript(ctx, w, folder); err != nil {
			return nil, err
		}
	}
	for i, short := range results[0] {
		short.figures["milliseconds_per_node"] = (results[1][i].wall - short.wall).Seconds() * 1000 / further
	}
	return results[0], nil
}

// measureTraffic runs a script on the cluster, and reports what a batch moves through the store.
func measureTraffic(ctx context.Context, b *bench, w workload, folder string) ([]result, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	d, err := b.startDaemon(ctx, folder, "--metrics-listen", address)
	if err != nil {
		return nil, err
	}
	defer d.stop()
	t := trial{workload: w, folder: folder, runs: b.runs, settle: syncDisks}
	results, err := t.run([]contender{{name: clusterBackend, run: func() (sample, error) {
		return b.runOnCluster(d, folder, append([]string{b.runnel, "run"}, w.Run...))
	}}})
	if err != nil {
		return nil, err
	}
	page, err := fetch(ctx, "http://"+address+"/metrics", "")
	if err != nil {
		return nil, err
	}
	batches := metric(page, `runnel_batches_total{outcome="succeeded"}`)
	if batches == 0 {
		return nil, errors.New("the daemon's metrics show no batch")
	}
	results[0].figures = map[string]float64{
		"batches":                      batches / float64(b.runs+1),
		"daemon_cpu_seconds_per_batch": metric(page, "process_cpu_seconds_total") / batches,
	}
	for _, kind := range []string{"read", "written"} {
		results[0].figures["blobs_"+kind+"_per_batch"] = metric(page, fmt.Sprintf("runnel_blobs_total{kind=%q}", kind)) / batches
		results[0].figures["megabytes_"+kind+"_per_batch"] = metric(page, fmt.Sprintf("runnel_blob_bytes_total{kind=%q}", kind)) / batches / 1e6
	}
	return results, nil
}

// metric returns the number that follows a name at the start of a line, or 0.
func metric(page, name string) float64 {
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` .*$`).FindString(page)
	value, _ := strconv.ParseFloat(strings.TrimPrefix(line, name+" "), 64)
	return value
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func fetch(ctx context.Context, url, token string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, reply.Status, body)
	}
	return string(body), err
}
