package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/backend"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
)

const (
	accountRows = 10_000_000
	appends     = 1000
	// wholeQuery reads a dataset that one run wrote, and grownQuery the same rows after many appends and a compaction.
	wholeQuery, grownQuery = "bench_whole", "bench_grown"
)

// measureQueries times published queries on each back end.
func measureQueries(ctx context.Context, b *bench, _ workload, folder string) (results []result, err error) {
	for _, name := range b.backends {
		s := querySite{site{bench: b, folder: folder, store: filepath.Join(folder, "store")}, max(int(accountRows*b.scale), appends)}
		if name == clusterBackend {
			settings, err := b.startServices()
			if err != nil {
				return nil, err
			}
			s.store = strings.TrimPrefix(settings[0], "RUNNEL_STORE=")
		}
		s.name = fmt.Sprint("bench_", time.Now().UnixNano())
		measured, err := s.measure(ctx)
		if err = errors.Join(err, s.cleanUp()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		measured.name = name
		results = append(results, measured)
	}
	return results, nil
}

// querySite has datasets whose names start with its own.
type querySite struct {
	site
	rows int
}

func (s querySite) datasets() (whole, grown string) { return s.name + "_whole", s.name + "_grown" }

func (s querySite) cleanUp() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	whole, grown := s.datasets()
	return s.doAll(ctx, [][]string{
		{"query", "unpublish", wholeQuery}, {"query", "unpublish", grownQuery}, {"token", "revoke", s.name},
		{"dataset", "drop", whole}, {"dataset", "drop", grown}, {"drop", s.name}, {"gc", "--keep", "1", "--grace", "0s"},
	}...)
}

// account is the row of an id, so that every reply can be checked.
func account(id int) (owner string, cents, branch int64) {
	mixed := uint64(id) * 0x9e3779b97f4a7c15
	return "owner " + strconv.FormatUint(mixed>>30, 36), int64(mixed>>20) % 10_000_000, int64(mixed>>50) % 500
}

// load runs the script on the accounts of some ids.
func (s querySite) load(ctx context.Context, name string, ids []int) error {
	file, err := os.Create(filepath.Join(s.folder, "in", "accounts.csv"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "id,owner,balance,branch")
	for _, id := range ids {
		owner, cents, branch := account(id)
		fmt.Fprintf(out, "%d,%s,%d.%02d,%d\n", id, owner, cents/100, cents%100, branch)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return err
	}
	return s.do(ctx, []string{"run", "script.yaml", "--set", "dataset=" + name})
}

// grow adds the accounts in many appends, whose keys all interleave, and then compacts them.
func (s querySite) grow(ctx context.Context, name string, ids []int) error {
	share := func(i int) []int { return ids[len(ids)*i/appends : len(ids)*(i+1)/appends] }
	if err := s.load(ctx, name, share(0)); err != nil {
		return err
	}
	opened, err := backend.OpenStore(ctx, s.store, false)
	if err != nil {
		return err
	}
	defer opened.Close()
	catalog := dataset.New(opened)
	schema, err := catalog.Schema(ctx, name, 0)
	for i := 1; i < appends && err == nil; i++ {
		rows := column.NewBatch(schema, schema.All())
		for _, id := range share(i) {
			owner, cents, branch := account(id)
			rows.Columns[0].AppendInt(int64(id))
			rows.Columns[1].AppendString(owner)
			rows.Columns[2].AppendInt(cents)
			rows.Columns[3].AppendInt(branch)
			rows.Rows++
		}
		_, err = catalog.AppendRows(ctx, dataset.Rows{Dataset: name, Schema: schema, Batch: rows})
	}
	if err != nil {
		return err
	}
	return s.do(ctx, []string{"dataset", "compact", name})
}

func (s querySite) prepareQueries(ctx context.Context) (token string, err error) {
	whole, grown := s.datasets()
	ids := rand.New(rand.NewPCG(1, 2)).Perm(s.rows)
	say("query: loading %d rows at once, and again in %d appends", s.rows, appends)
	if err := errors.Join(s.load(ctx, whole, ids), s.grow(ctx, grown, ids)); err != nil {
		return "", err
	}
	if err := s.do(ctx, []string{"publish", "queries.yaml", "--set", "whole=" + whole, "--set", "grown=" + grown}); err != nil {
		return "", err
	}
	return s.newToken(ctx, "query")
}

func (s querySite) measure(ctx context.Context) (result, error) {
	token, err := s.prepareQueries(ctx)
	if err != nil {
		return result{}, err
	}
	syncDisks()
	server, address, err := s.serve(ctx, "--query-cache", "1200MiB") // The cache starts empty, and has room for both datasets.
	if err != nil {
		return result{}, err
	}
	figures, err := s.timeCalls(queryLoad{address: address, token: token, rows: s.rows})
	kill(server)
	return result{runs: s.runs, peakBytes: usage(server.ProcessState).peakBytes, figures: figures}, err
}

// timeCalls makes cold calls, then fills the cache, and then times the three routes in turns.
func (s querySite) timeCalls(load queryLoad) (map[string]float64, error) {
	cold, err := load.cold(wholeQuery)
	if err = errors.Join(err, load.warmUp(wholeQuery), load.warmUp(grownQuery)); err != nil {
		return nil, err
	}
	rounds := map[string][]float64{}
	for round := range s.runs {
		var rates []float64
		for _, name := range []string{"", wholeQuery, grownQuery} {
			timed, err := load.saturate(name)
			if err != nil {
				return nil, err
			}
			rates = append(rates, timed.rate())
			prefix := map[string]string{"": "empty", wholeQuery: "warm", grownQuery: "compacted"}[name]
			rounds[prefix+"_requests_per_second"] = append(rounds[prefix+"_requests_per_second"], timed.rate())
			rounds[prefix+"_p99_ms"] = append(rounds[prefix+"_p99_ms"], timed.percentile(99))
		}
		say("query: round %d of %d: %.0f empty, %.0f and %.0f queries a second", round+1, s.runs, rates[0], rates[1], rates[2])
		rounds["share_of_empty_handler"] = append(rounds["share_of_empty_handler"], rates[1]/rates[0])
		rounds["compacted_share_of_one_part"] = append(rounds["compacted_share_of_one_part"], rates[2]/rates[1])
	}
	figures := map[string]float64{"cold_p50_ms": cold.percentile(50), "cold_p99_ms": cold.percentile(99)}
	for name, values := range rounds {
		figures[name] = median(values)
	}
	return figures, nil
}
