package script

import (
	"slices"
	"strings"
)

type scriptSettings struct {
	Nodes      Map[*Value]            `key:"nodes" min:"1" doc:"The nodes, by name. Only a script with queries may have none."`
	Queries    Map[*Value]            `key:"queries" doc:"The queries that runnel publish serves, by name."`
	Policies   Map[policySettings]    `key:"dependency_policies" doc:"Rules for choosing the run whose table a node reads, by name."`
	Parameters Map[parameterSettings] `key:"params" doc:"The script's parameters, by name. A string refers to one as {name}."`
	Notify     *Value                 `key:"notify" doc:"Whom to tell when a run ends or waits."`
	Schema     Ignored                `key:"$schema"`
}

// nodesRequired reports a script that has neither nodes nor queries, as any missing key is reported.
type nodesRequired struct {
	Nodes *Value `key:"nodes" required:"true"`
	Rest  *Value `rest:"true"`
}

type nodeSettings struct {
	Type        Text    `key:"type" doc:"The kind of node, if its keys do not imply it."`
	Processor   Text    `key:"custom_proc_type" doc:"The processor of a table_custom_tfm_table node."`
	Description string  `key:"desc" repeatable:"true" doc:"What the node is for."`
	Start       string  `key:"start_policy" default:"auto" choices:"auto,manual" doc:"A manual node runs only as a start node."`
	Rerun       string  `key:"rerun_policy" default:"rerun" choices:"rerun,fail" doc:"Whether a batch that crashed is done again."`
	Policy      Text    `key:"dependency_policy" doc:"The dependency policy, if not the default one."`
	When        Text    `key:"when" holds:"expression" doc:"A condition on upstream tables. If it is not true, the node is skipped."`
	Checks      *Value  `key:"checks" doc:"What must be true of the node's result."`
	Review      *Review `key:"review" doc:"What a manual node shows to whoever approves it."`

	ExplicitRunOnly *Value  `key:"explicit_run_only" repeatable:"true"`
	HandlerType     Ignored `key:"handler_exe_type"`
	MaxBatchTime    Ignored `key:"max_batch_processing_time"`

	Rest *Value `rest:"true"`
}

// Load reads a script and reports all the mistakes it can find. It returns as
// much of the script as makes sense, and nil only if the text does not parse.
func Load(source *Source) (*Script, Diagnostics) {
	reporter := NewReporter()
	script := &Script{Source: source, byName: map[string]*Node{}}
	root := script.parse(reporter)
	if root == nil {
		return nil, reporter.Diagnostics()
	}
	var settings scriptSettings
	reporter.Strict = isAllShort(root)
	Decode(withoutExtensions(root), &settings, reporter)
	if script.Queries = settings.Queries; root.Kind == Object && root.Member("nodes") == nil && len(script.Queries) == 0 {
		Decode(root, &nodesRequired{}, reporter)
	}
	policies := compilePolicies(settings.Policies, ruleScope(script.Constants), reporter)

	script.Notify, script.Recipients = settings.Notify, readRecipients(settings.Notify, reporter.strict())
	for _, entry := range settings.Nodes {
		node := loadNode(entry, policies, reporter.For(entry.Name.Value))
		script.Nodes = append(script.Nodes, node)
		script.byName[node.Name] = node
	}
	connect(script.Nodes, reporter)
	script.Nodes = order(script.Nodes, reporter)
	return script, reporter.Diagnostics()
}

func isShort(node *Value) bool {
	written := node.Member("type")
	return written == nil || !wirings[written.Text].capillaries
}

// isAllShort reports whether no node is in the Capillaries form, which only warns of an unknown key.
// At the top of a script, such a key is most often a node that lacks its indent, and would never run.
func isAllShort(root *Value) bool {
	nodes := root.Member("nodes")
	return nodes == nil || !slices.ContainsFunc(nodes.Members, func(node Entry[*Value]) bool { return !isShort(node.Value) })
}

// withoutExtensions drops the keys that start with "x-", where a script may keep YAML anchors or notes.
func withoutExtensions(root *Value) *Value {
	kept := *root
	kept.Members = slices.DeleteFunc(slices.Clone(root.Members), func(member Entry[*Value]) bool {
		return strings.HasPrefix(member.Name.Value, "x-")
	})
	return &kept
}

// parse returns the script with its parameters' values in place.
func (s *Script) parse(reporter *Reporter) *Value {
	root, declares := s.Source.parseDeclaring(reporter)
	if !declares {
		return s.Source.expand(reporter).parse(reporter)
	}
	if root == nil {
		return nil
	}
	s.Parameters, s.Constants = declare(root, reporter), map[string]any{}
	arguments := s.Source.bind(s.Parameters, root, reporter)
	for name, each := range arguments {
		if value := each.constant(); value != nil {
			s.Constants[ParametersAlias+"."+name] = value
		}
	}
	return (&filler{arguments: arguments, reporter: reporter}).value(root.Without(ParametersAlias))
}

func loadNode(entry Entry[*Value], policies policySet, reporter *Reporter) *Node {
	var settings nodeSettings
	// Of the keys read here only a review has keys of its own, and a slip there must not let the starter approve.
	Decode(entry.Value, &settings, reporter.strict())
	node := &Node{
		Name: entry.Name.Value, Description: settings.Description, Span: entry.Name.Span,
		Type: settings.Type, Short: isShort(entry.Value),
		When: settings.When, Checks: settings.Checks, Review: settings.Review,
		Manual: settings.Start == "manual", RerunFails: settings.Rerun == "fail",
		Policy: policies.choose(settings.Policy, reporter), Settings: spellOutReader(settings.Rest),
	}
	if node.Name == "" {
		reporter.Errorf(node.Span, "a node's name cannot be empty")
	}
	if node.Type.Value == "" {
		if node.Type = settings.Processor; node.Type.Value == "" && entry.Value.Kind == Object {
			node.Type = impliedKind(node.Settings, reporter)
		}
	}
	if node.Review != nil && !node.Manual {
		reporter.Errorf(node.Review.Span, `only a manual node can have a "review"`).Hint = `set "start_policy" to "manual"`
	}
	if node.Kind = node.Type; node.Type.Value == CustomType {
		node.Kind = settings.Processor
		if node.Kind.Value == "" {
			node.Kind = Text{}
			reporter.Errorf(node.Type.Span, `a %s node needs "custom_proc_type"`, CustomType)
		}
	}
	if explicit := settings.ExplicitRunOnly; explicit != nil && explicit.Text == "true" && !node.Manual {
		reporter.Warnf(explicit.Span, `"explicit_run_only" is ignored, and does not make a node manual`).
			Hint = `remove it, or set "start_policy" to "manual"`
	}
	node.readWiring(reporter)
	return node
}
