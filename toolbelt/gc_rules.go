package toolbelt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
)

// gcRules is a flag that takes AGE, KEYSPACE=AGE and dataset:NAME=AGE, separated by commas.
type gcRules []run.CollectRequest

func (*gcRules) String() string { return "" }
func (*gcRules) Type() string   { return "rules" }

func (r *gcRules) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		rule, err := parseGCRule(strings.TrimSpace(item))
		if err != nil {
			return err
		}
		*r = append(*r, rule)
	}
	for _, wide := range *r {
		isLonger := func(other run.CollectRequest) bool { return other.OlderThan > wide.OlderThan }
		if wide.Keyspace == "" && wide.Datasets == nil && slices.ContainsFunc(*r, isLonger) {
			return errors.New("an age with no name collects everything, so no other can be longer")
		}
	}
	return nil
}

func parseGCRule(text string) (run.CollectRequest, error) {
	rule := run.CollectRequest{Retention: run.DefaultRetention()}
	scope, length, named := strings.Cut(text, "=")
	if !named {
		scope, length = "", text
	}
	if err := (*age)(&rule.OlderThan).Set(length); err != nil || rule.OlderThan < time.Second || named && scope == "" {
		return rule, errors.New("expected an age such as 30d, KEYSPACE=1h or dataset:NAME=1h")
	}
	rule.Grace = min(rule.Grace, rule.OlderThan)
	if name, isDataset := strings.CutPrefix(scope, "dataset:"); isDataset {
		rule.Datasets = []string{name}
		return rule, dataset.CheckName(name)
	}
	rule.Keyspace = scope
	return rule, nil
}

// keepCollecting applies the rules of --gc-after until ctx ends or stop is called.
func (a *app) keepCollecting(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	for _, rule := range a.settings.gcAfter {
		rule.Actor = a.actor("--gc-after")
		loops.Go(func() { a.engine.KeepCollecting(ctx, rule) })
	}
	return func() {
		cancel()
		loops.Wait()
	}
}
