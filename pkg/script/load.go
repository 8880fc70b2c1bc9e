package script

// The node types whose wiring is known. A node of another type reads and
// writes whichever tables it names.
const (
	typeFileTable = "file_table"
	typeTable     = "table_table"
	typeDistinct  = "distinct_table"
	typeLookup    = "table_lookup_table"
	typeCustom    = "table_custom_tfm_table"
	typeTableFile = "table_file"
)

type scriptSettings struct {
	Nodes    Map[*Value]         `key:"nodes" required:"true" min:"1" doc:"The nodes, by name."`
	Policies Map[policySettings] `key:"dependency_policies" doc:"Rules for choosing the run whose table a node reads, by name."`
	Schema   Ignored             `key:"$schema"`
}

type nodeSettings struct {
	Type        Text   `key:"type" required:"true" doc:"What the node reads, does and writes."`
	Processor   Text   `key:"custom_proc_type" doc:"The processor of a table_custom_tfm_table node."`
	Description string `key:"desc" repeatable:"true" doc:"What the node is for."`
	Start       string `key:"start_policy" default:"auto" choices:"auto,manual" doc:"A manual node runs only as a start node."`
	Rerun       string `key:"rerun_policy" default:"rerun" choices:"rerun,fail" doc:"Whether a batch that crashed is done again."`
	Policy      Text   `key:"dependency_policy" doc:"The dependency policy, if not the default one."`

	ExplicitRunOnly *Value  `key:"explicit_run_only" repeatable:"true"`
	HandlerType     Ignored `key:"handler_exe_type"`
	MaxBatchTime    Ignored `key:"max_batch_processing_time"`

	Rest *Value `rest:"true"`
}

// Load reads a script and reports all the mistakes it can find. It returns as
// much of the script as makes sense, and nil only if the text does not parse.
func Load(source *Source) (*Script, Diagnostics) {
	reporter := NewReporter()
	root := source.expand(reporter).parse(reporter)
	if root == nil {
		return nil, reporter.Diagnostics()
	}
	var settings scriptSettings
	Decode(root, &settings, reporter)
	policies := compilePolicies(settings.Policies, reporter)

	script := &Script{Source: source, byName: make(map[string]*Node, len(settings.Nodes))}
	for _, entry := range settings.Nodes {
		node := loadNode(entry, policies, reporter.For(entry.Name.Value))
		script.Nodes = append(script.Nodes, node)
		script.byName[node.Name] = node
	}
	connect(script.Nodes, reporter)
	script.Nodes = order(script.Nodes, reporter)
	return script, reporter.Diagnostics()
}

func loadNode(entry Entry[*Value], policies policySet, reporter *Reporter) *Node {
	var settings nodeSettings
	Decode(entry.Value, &settings, reporter)
	node := &Node{
		Name: entry.Name.Value, Description: settings.Description, Span: entry.Name.Span,
		Type: settings.Type, Kind: settings.Type,
		Manual: settings.Start == "manual", RerunFails: settings.Rerun == "fail",
		Policy: policies.choose(settings.Policy, reporter), Settings: settings.Rest,
	}
	if node.Name == "" {
		reporter.Errorf(node.Span, "a node's name cannot be empty")
	}
	if node.Type.Value == typeCustom {
		node.Kind = settings.Processor
		if node.Kind.Value == "" {
			node.Kind = Text{}
			reporter.Errorf(node.Type.Span, `a %s node needs "custom_proc_type"`, typeCustom)
		}
	}
	if explicit := settings.ExplicitRunOnly; explicit != nil && explicit.Text == "true" && !node.Manual {
		reporter.Warnf(explicit.Span, `"explicit_run_only" is ignored, and does not make a node manual`).
			Hint = `remove it, or set "start_policy" to "manual"`
	}
	node.readWiring(reporter)
	return node
}

// The parts declare the little of a node's settings that the graph needs. The node's
// kind reads the same keys again; a mistake that both report is listed once.
type (
	readerPart struct {
		Reader struct {
			Table Text   `key:"table" required:"true"`
			Rest  *Value `rest:"true"`
		} `key:"r" required:"true"`
		Rest *Value `rest:"true"`
	}
	lookupPart struct {
		Lookup struct {
			Index Text   `key:"index_name" required:"true"`
			Rest  *Value `rest:"true"`
		} `key:"l" required:"true"`
		Rest *Value `rest:"true"`
	}
	writerPart struct {
		Writer struct {
			Name    Text         `key:"name" required:"true"`
			Fields  Map[Ignored] `key:"fields"`
			Indexes Map[Text]    `key:"indexes"`
			Rest    *Value       `rest:"true"`
		} `key:"w" required:"true"`
		Rest *Value `rest:"true"`
	}
)

// wiring says which of the parts a type of node has.
type wiring struct{ reads, looksUp, writes bool }

var wirings = map[string]wiring{
	typeFileTable: {writes: true},
	typeTable:     {reads: true, writes: true},
	typeDistinct:  {reads: true, writes: true},
	typeCustom:    {reads: true, writes: true},
	typeLookup:    {reads: true, looksUp: true, writes: true},
	typeTableFile: {reads: true},
}

func (n *Node) readWiring(reporter *Reporter) {
	has, known := wirings[n.Type.Value]
	if !known {
		// Take what is there and require nothing, so that a misspelled type
		// does not also leave the node's children without their table.
		has, reporter = wiring{true, true, true}, NewReporter()
	}
	var (
		reader readerPart
		lookup lookupPart
		writer writerPart
	)
	if has.reads {
		Decode(n.Settings, &reader, reporter)
	}
	if has.looksUp {
		Decode(n.Settings, &lookup, reporter)
	}
	if has.writes {
		Decode(n.Settings, &writer, reporter)
	}
	if table := reader.Reader.Table; table.Present() || known && has.reads {
		n.Inputs = append(n.Inputs, Input{Table: table.Value, Span: table.Span})
	}
	if index := lookup.Lookup.Index; index.Present() || known && has.looksUp {
		n.Inputs = append(n.Inputs, Input{Index: index.Value, Span: index.Span})
	}
	n.Table, n.Indexes = writer.Writer.Name, writer.Writer.Indexes
	for _, field := range writer.Writer.Fields {
		checkFieldName(field.Name, reporter)
	}
}
