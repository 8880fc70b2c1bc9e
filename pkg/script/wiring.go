package script

import "strings"

const (
	// DefaultKind is that of a node whose keys imply no other.
	DefaultKind = "table_table"
	// CustomType is the type of a node that names its kind in "custom_proc_type".
	CustomType = "table_custom_tfm_table"
)

// The other node types whose wiring is known. A node of another type reads and
// writes whichever tables it names.
const (
	typeFileTable = "file_table"
	typeDistinct  = "distinct_table"
	typeLookup    = "table_lookup_table"
	typeTableFile = "table_file"

	typeTag     = "tag_and_denormalize"
	typePython  = "py_calc"
	typeGroupBy = "group_by"
	typeSample  = "sample"
	typeWindow  = "window"
	typeUnion   = "union"

	typeSummary     = "summary"
	typeCorrelation = "correlation"
	typeSplit       = "split_rows"
	typeFill        = "fill"
	typeEvaluate    = "evaluate"

	typeLinearRegression   = "linear_regression"
	typeLogisticRegression = "logistic_regression"
	typeDecisionTree       = "decision_tree"
	typeKMeans             = "k_means"
	typeScore              = "score"

	typeALS           = "als"
	typePredictRating = "predict_rating"
	typeRecommend     = "recommend"

	typeDatasetTable   = "dataset_table"
	typeTableDataset   = "table_dataset"
	typeCompactDataset = "compact_dataset"

	typeLink       = "link"
	typeCluster    = "cluster"
	typeBestRecord = "best_record"

	typePostgresTable  = "postgres_table"
	typeTablePostgres  = "table_postgres"
	typeTableCassandra = "table_cassandra"
	typeKafkaTable     = "kafka_table"
)

// wiring says which parts a type of node has, and whether Capillaries has the type.
type wiring struct{ reads, looksUp, usesModel, writes, capillaries bool }

var wirings = map[string]wiring{
	typeFileTable: {capillaries: true, writes: true},
	DefaultKind:   {capillaries: true, reads: true, writes: true},
	typeDistinct:  {capillaries: true, reads: true, writes: true},
	CustomType:    {capillaries: true, reads: true, writes: true},
	typeLookup:    {capillaries: true, reads: true, looksUp: true, writes: true},
	typeTableFile: {capillaries: true, reads: true},
	typeTag:       {reads: true, writes: true},
	typePython:    {reads: true, writes: true},
	typeGroupBy:   {reads: true, writes: true},
	typeSample:    {reads: true, writes: true},
	typeWindow:    {reads: true, writes: true},
	typeUnion:     {reads: true, writes: true},

	typeSummary:     {reads: true, writes: true},
	typeCorrelation: {reads: true, writes: true},
	typeSplit:       {reads: true, writes: true},
	typeFill:        {reads: true, writes: true},
	typeEvaluate:    {reads: true, writes: true},

	typeLinearRegression:   {reads: true, writes: true},
	typeLogisticRegression: {reads: true, writes: true},
	typeDecisionTree:       {reads: true, writes: true},
	typeKMeans:             {reads: true, writes: true},
	typeScore:              {reads: true, usesModel: true, writes: true},

	typeALS:           {reads: true, writes: true},
	typePredictRating: {reads: true, usesModel: true, writes: true},
	typeRecommend:     {reads: true, usesModel: true, writes: true},

	typeDatasetTable:   {writes: true},
	typeTableDataset:   {reads: true},
	typeCompactDataset: {},

	typeLink:       {reads: true, writes: true},
	typeCluster:    {reads: true, writes: true},
	typeBestRecord: {reads: true, writes: true},

	typePostgresTable:  {writes: true},
	typeTablePostgres:  {reads: true},
	typeTableCassandra: {reads: true},
	typeKafkaTable:     {writes: true},
}

// namedTables lists, by type, the keys of p that name more tables to read.
var namedTables = map[string][]string{typeLink: {"with", "decisions"}, typeCluster: {"cluster", "previous"}}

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
	readersPart struct {
		Tables []Text `key:"tables" min:"1"`
		Rest   *Value `rest:"true"`
	}
	lookupPart struct {
		Lookup struct {
			Span  Span
			Index Text   `key:"index_name"`
			Table Text   `key:"table"`
			On    *Value `key:"on"`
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

func (n *Node) readWiring(reporter *Reporter) {
	has, known := wirings[n.Type.Value]
	if !known {
		// Take what is there and require nothing, so that a misspelled type
		// does not also leave the node's children without their table.
		has = wiring{reads: n.Settings.Member("r").Member("urls") == nil, looksUp: n.Settings.Member("l") != nil, writes: true}
		reporter = NewReporter()
	}
	if has.reads {
		n.wireReader(known, reporter)
	}
	if has.looksUp {
		n.wireLookup(reporter)
	}
	if has.usesModel {
		n.wireModel()
	}
	for _, key := range namedTables[n.Type.Value] {
		if table := n.Settings.Member("p").Member(key); table != nil && table.Kind == String {
			n.addInput(Input{Table: table.Text, Span: table.Span}, reporter)
		}
	}
	if has.writes {
		// A node that is plainly unfinished is told that it lacks a w too.
		if known && n.Short || n.Settings.Member("r") != nil {
			n.Settings = nameTable(n.Settings, Text{n.Name, n.Span})
		}
		n.wireWriter(reporter)
	}
}

func (n *Node) wireReader(required bool, reporter *Reporter) {
	if reader := n.Settings.Member("r"); reader.Member("tables") != nil {
		var part readersPart
		Decode(reader, &part, reporter)
		if table := reader.Member("table"); table != nil {
			reporter.Errorf(table.Span, `give either "table" or "tables"`)
		}
		for _, table := range part.Tables {
			n.addInput(Input{Table: table.Value, Span: table.Span}, reporter)
		}
		return
	}
	var part readerPart
	Decode(n.Settings, &part, reporter)
	if table := part.Reader.Table; table.Present() || required {
		n.Inputs = append(n.Inputs, Input{Table: table.Value, Span: table.Span})
	}
}

func (n *Node) addInput(input Input, reporter *Reporter) {
	if input.Table == "" && input.Span.document != nil {
		reporter.Errorf(input.Span, "a table's name cannot be empty")
	}
	n.Inputs = append(n.Inputs, input)
}

func (n *Node) wireLookup(reporter *Reporter) {
	var part lookupPart
	Decode(n.Settings, &part, reporter)
	lookup := part.Lookup
	switch given := n.Settings.Member("l"); {
	case lookup.Table.Value != "" && lookup.Index.Value != "":
		reporter.Errorf(lookup.Table.Span, `give either "table" or "index_name"`)
		fallthrough
	case lookup.Table.Value != "":
		n.Inputs = append(n.Inputs, Input{Table: lookup.Table.Value, On: lookedUpKey(lookup.On), Span: lookup.Table.Span})
		return
	case lookup.Index.Value == "" && given != nil && given.Kind == Object:
		reporter.Errorf(lookup.Span, `"l" needs a "table" or an "index_name"`)
	}
	n.Inputs = append(n.Inputs, Input{Index: lookup.Index.Value, Span: lookup.Index.Span})
}

// wireModel adds the table that p.TYPE names, by itself or as its "model". The node's kind reports one that is missing.
func (n *Node) wireModel() {
	model := n.Settings.Member("p").Member(n.Type.Value)
	if model != nil && model.Kind == Object {
		model = model.Member("model")
	}
	if model != nil && model.Text != "" {
		n.Inputs = append(n.Inputs, Input{Table: model.Text, Span: model.Span})
	}
}

// lookedUpKey returns the looked-up table's half of "on", as a list of components.
func lookedUpKey(on *Value) string {
	if on == nil {
		return ""
	}
	var components []string
	for _, item := range on.Items {
		components = append(components, lookedUpKey(item))
	}
	for _, member := range on.Members {
		components = append(components, member.Value.Text)
	}
	return on.Text + strings.Join(components, ",")
}

func (n *Node) wireWriter(reporter *Reporter) {
	var part writerPart
	Decode(n.Settings, &part, reporter)
	n.Table, n.Indexes = part.Writer.Name, part.Writer.Indexes
	for _, field := range part.Writer.Fields {
		if !n.Short {
			checkFieldName(field.Name, reporter)
		}
	}
}
