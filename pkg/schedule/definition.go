package schedule

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/zeebo/xxh3"
)

// definition is what a daemon on any machine needs to start a schedule's runs.
type definition struct {
	// Source has its attachments, and no credentials.
	Source         *script.Source        `json:"source"`
	ParametersFile string                `json:"parameters_file,omitempty"`
	Start          []string              `json:"start,omitempty"`
	Only           bool                  `json:"only,omitempty"`
	Sizing         table.Sizing          `json:"sizing"`
	Confinement    *location.Confinement `json:"confinement,omitempty"`
	// Takes gives the type of each parameter of the period that the script has.
	Takes map[string]string `json:"takes,omitempty"`
	// Overwrites names a dataset that each period replaces whole, if there is one.
	Overwrites string `json:"overwrites,omitempty"`
	// Refreshes is set if every such dataset gets the same rows whatever the period, as a list of shops does.
	Refreshes bool `json:"refreshes,omitempty"`

	// replacesPeriod is set, while the schedule is being saved, if the script replaces the tick's period of a dataset.
	replacesPeriod bool
}

// define checks a script on the last period that has ended, and makes it fit to be stored.
func (k *Keeper) define(ctx context.Context, request Request, c clock) (*definition, script.Diagnostics, error) {
	r := request.Run
	d := &definition{
		Source: r.Source, ParametersFile: location.Redact(r.ParametersFile), Start: r.Start, Only: r.Only, Sizing: r.Sizing, Confinement: r.Confinement,
	}
	if err := d.findPeriodParameters(c); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", run.ErrInvalid, err)
	}
	sample := c.spanTo(c.lastDue())
	trial := d.request(c, sample, Setup{Keyspace: r.Keyspace})
	if request.Check != nil {
		if err := request.Check(trial.Source); err != nil {
			return nil, nil, err
		}
	}
	prepared, warnings, err := k.Engine.Prepare(ctx, trial)
	if err != nil {
		return nil, nil, err
	}
	concealed := *prepared.Program().Script.Source
	for name, value := range d.values(c, sample) {
		text := fmt.Sprint(value)
		d.replacesPeriod = d.replacesPeriod || slices.ContainsFunc(prepared.Program().Script.Nodes, func(n *script.Node) bool {
			return strings.Contains(prepared.Program().Node(n.Name).ReplacedPeriod, text)
		})
		if strings.Count(concealed.Text, text) > strings.Count(r.Source.Text, text) {
			return nil, nil, fmt.Errorf(`%w: the script cannot be stored without its credentials and still take {%s}; `+
				`write REDACTED for each secret, and give the daemons the "credentials" setting`, run.ErrInvalid, name)
		}
	}
	k.noteOverwritten(ctx, d, prepared.Program(), c, r.Keyspace)
	// What a node found in this period's files says nothing of the next's.
	concealed.Attachments = maps.Clone(concealed.Attachments)
	maps.DeleteFunc(concealed.Attachments, func(key, _ string) bool { return strings.HasPrefix(key, node.FindingPrefix) })
	d.Source = &concealed
	return d, warnings, nil
}

// noteOverwritten sets Overwrites and Refreshes, given the script as it is for the last period that has ended.
func (k *Keeper) noteOverwritten(ctx context.Context, d *definition, program *node.Program, c clock, keyspace string) {
	sample := c.spanTo(c.lastDue())
	writers := overwriters(program, d.values(c, sample))
	if len(writers) == 0 {
		return
	}
	// If the script does not compile for a period of another year, month and day, its rows may well depend on that.
	past := c.spanTo(c.latest(sample.To.At.AddDate(-1, -1, -10)))
	other, _, err := k.Engine.Prepare(ctx, d.request(c, past, Setup{Keyspace: keyspace}))
	dependent := slices.IndexFunc(writers, func(writer *node.Compiled) bool { return err != nil || !isAlike(writer, program, other.Program()) })
	d.Overwrites, d.Refreshes = writers[max(dependent, 0)].Dataset, dependent < 0
}

// overwriters returns the nodes that replace a whole dataset, under a name that does not depend on a period's values.
func overwriters(program *node.Program, period map[string]any) (writers []*node.Compiled) {
	for _, n := range program.Script.Nodes {
		compiled, mode := program.Node(n.Name), n.Settings.Member("w").Member("dataset").Member("mode")
		if len(period) == 0 || mode == nil || mode.Text != "replace" || compiled.ReplacedPeriod != "" {
			continue
		}
		isInName := func(value any) bool { return strings.Contains(compiled.Dataset, fmt.Sprint(value)) }
		if !slices.ContainsFunc(slices.Collect(maps.Values(period)), isInName) {
			writers = append(writers, compiled)
		}
	}
	return writers
}

// isAlike reports whether a node and all its ancestors are the same in another program.
func isAlike(last *node.Compiled, program, other *node.Program) bool {
	needed := map[*script.Node]bool{last.Node: true}
	for _, n := range slices.Backward(program.Script.Nodes) {
		if !needed[n] {
			continue
		}
		own, twin := program.Node(n.Name), other.Node(n.Name)
		if twin == nil || twin.Digest != own.Digest || !slices.Equal(twin.URLs, own.URLs) {
			return false
		}
		for _, input := range n.Inputs {
			needed[input.Node] = true
		}
	}
	return true
}

func (d *definition) findPeriodParameters(c clock) error {
	types := map[string]string{}
	declared, _ := script.Declared(d.Source) // Compiling reports the mistakes.
	for _, parameter := range declared {
		types[parameter.Name] = parameter.Type
	}
	if len(declared) == 0 {
		for _, name := range d.Source.UsedParameters() {
			types[name] = "string"
		}
	}
	d.Takes = map[string]string{}
	for _, name := range []string{run.PeriodParameter, run.PeriodStartParameter, run.PeriodEndParameter} {
		_, isSet := d.Source.Parameters[name].(script.Untyped)
		switch kind := types[name]; {
		case kind == "":
		case isSet:
			return fmt.Errorf("the parameter %q cannot be set, since each tick sets it", name)
		case kind == "date" && !c.byDate():
			return fmt.Errorf("the parameter %q is a date, but the schedule ticks more than once a day; make it a string", name)
		case !slices.Contains([]string{"string", "date", "int"}, kind):
			return fmt.Errorf("the parameter %q must be a string, a date or an int, since each tick sets it", name)
		default:
			d.Takes[name] = kind
		}
	}
	return nil
}

// checkNoneForgotten keeps an update from quietly sending a parameter back to its default.
func (k *Keeper) checkNoneForgotten(ctx context.Context, stored table.Chunk, source *script.Source) error {
	before, err := k.readDefinition(ctx, stored)
	if err != nil {
		return ctx.Err() // An update is what mends a schedule whose script is lost.
	}
	var forgotten []string
	declared, _ := script.Declared(source) // It has been compiled.
	for _, parameter := range declared {
		_, wasSet := before.Source.Parameters[parameter.Name]
		if _, isSet := source.Parameters[parameter.Name]; wasSet && !isSet && before.Takes[parameter.Name] == "" {
			forgotten = append(forgotten, parameter.Name)
		}
	}
	if len(forgotten) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the schedule sets parameters that the update leaves out: %s; give each again, or give its default",
		run.ErrInvalid, strings.Join(forgotten, ", "))
}

// values returns the parameters that give the script a period.
func (d *definition) values(c clock, s span) map[string]any {
	values := map[string]any{}
	for name, kind := range d.Takes {
		at := s.From
		if name == run.PeriodEndParameter {
			at = s.To
		}
		text := at.At.In(c.zone).Format(time.RFC3339)
		switch {
		case name == run.PeriodParameter:
			text = c.period(s).Label
		case kind == "date":
			text = at.Wall.Format(time.DateOnly)
		case kind == "int":
			text = strconv.FormatInt(at.At.Unix(), 10)
		}
		values[name] = script.Untyped(text)
	}
	return values
}

// request returns what to run for a period.
func (d *definition) request(c clock, s span, setup Setup) run.Request {
	source := *d.Source
	source.Parameters = map[string]any{}
	maps.Copy(source.Parameters, d.Source.Parameters)
	maps.Copy(source.Parameters, d.values(c, s))
	return run.Request{
		Keyspace: setup.Keyspace, User: setup.User, Description: setup.Description, Source: &source,
		ParametersFile: d.ParametersFile, Start: d.Start, Only: d.Only, Sizing: d.Sizing, Confinement: d.Confinement,
	}
}

// writeDefinition stores a definition in a bundle of its own, since a script may be larger than a record.
func (k *Keeper) writeDefinition(ctx context.Context, d *definition) (table.Chunk, error) {
	data, err := encode(d)
	if err != nil {
		return table.Chunk{}, err
	}
	chunk := table.Chunk{Bundle: store.Bundle{Name: strings.ToLower(rand.Text())}, Size: len(data), Checksum: xxh3.Hash(data)}
	if err := (table.Storage{Blobs: k.Store}).WriteChunk(ctx, chunk, data); err != nil {
		return chunk, err
	}
	return chunk, k.Store.SyncBundle(ctx, chunk.Bundle)
}

func (k *Keeper) readDefinition(ctx context.Context, chunk table.Chunk) (*definition, error) {
	data, err := table.Storage{Blobs: k.Store}.ReadChunk(ctx, chunk, nil)
	if err != nil {
		return nil, fmt.Errorf("read the schedule's script: %w", err)
	}
	return decode[*definition](data)
}
