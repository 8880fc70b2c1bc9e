package script

import (
	"cmp"
	"slices"
	"strings"
)

// Implication says that a node with a certain key, and no type, is of a certain kind.
type Implication struct {
	// Part is r, l, p or w. Key is a key of that part or, if empty, any.
	Part, Key string
	Kind      string
}

// String returns the key as in "p.distinct".
func (i Implication) String() string { return strings.TrimSuffix(i.Part+"."+i.Key, ".") }

// Implications lists the keys that imply a kind. A node with none of them is a table_table.
func Implications() []Implication {
	return []Implication{
		{"r", "urls", typeFileTable},
		{"w", "url_template", typeTableFile},
		{"r", "postgres", typePostgresTable}, {"w", "postgres", typeTablePostgres}, {"w", "cassandra", typeTableCassandra},
		{"r", "kafka", typeKafkaTable},
		{"r", "dataset", typeDatasetTable}, {"w", "dataset", typeTableDataset}, {"p", "compact", typeCompactDataset},
		{"l", "", typeLookup},
		{"p", "distinct", typeDistinct},
		{"p", "tag", typeTag}, {"p", "first_match", typeTag}, {"p", "tag_field_name", typeTag},
		{"p", "calculated_fields", typePython},
		{"p", "group_by", typeGroupBy},
		{"p", "sample", typeSample},
		{"p", "window", typeWindow},
		{"p", "summary", typeSummary}, {"p", "correlation", typeCorrelation}, {"p", "split", typeSplit},
		{"p", "fill", typeFill}, {"p", "evaluate", typeEvaluate},
		{"p", "linear_regression", typeLinearRegression}, {"p", "logistic_regression", typeLogisticRegression},
		{"p", "decision_tree", typeDecisionTree}, {"p", "k_means", typeKMeans}, {"p", "score", typeScore},
		{"p", "als", typeALS}, {"p", "predict_rating", typePredictRating}, {"p", "recommend", typeRecommend},
		{"p", "compare", typeLink}, {"p", "cluster", typeCluster}, {"p", "best_record", typeBestRecord},
		{"r", "tables", typeUnion},
	}
}

// impliedKind returns the kind that a node's keys imply, or reports why there is none.
func impliedKind(settings *Value, reporter *Reporter) Text {
	var (
		kind  Text
		first Implication
	)
	for _, each := range Implications() {
		found := settings.Member(each.Part)
		if each.Key != "" {
			found = found.Member(each.Key)
		}
		switch {
		case found == nil, each.Kind == kind.Value, each.Kind == typeUnion && kind.Value == typeTableFile:
		case kind.Present():
			reporter.Errorf(found.Span, "%s makes this a %s node, but %s makes it a %s node", each, each.Kind, first, first.Kind).
				Hint = "a node does one thing: split it into two, the second reading the first"
			return Text{}
		default:
			kind, first = Text{each.Kind, found.Span}, each
		}
	}
	if processor := settings.Member("p"); processor != nil && (!kind.Present() || kind.Value == typeUnion) {
		reportUnknownProcessor(processor, reporter)
		return Text{}
	}
	return cmp.Or(kind, Text{DefaultKind, settings.Span})
}

func reportUnknownProcessor(processor *Value, reporter *Reporter) {
	var keys []string
	for _, each := range Implications() {
		if each.Part == "p" {
			keys = append(keys, each.Key)
		}
	}
	diagnostic := reporter.Errorf(processor.Span, `"p" does not say what the node does`)
	diagnostic.Hint = "give it one of " + oneOf(keys) + `, or give the node a "type"`
	for _, member := range processor.Members {
		diagnostic.suggest(member.Name.Value, slices.Values(keys))
	}
}

// spellOutReader turns "r": "t" into r.table, and "r": ["a", "b"] into r.tables.
func spellOutReader(settings *Value) *Value {
	switch reader := settings.Member("r"); {
	case reader == nil || reader.Kind == Object:
		return settings
	case reader.Kind == List:
		return settings.with("r", reader.under("tables"))
	default:
		return settings.with("r", reader.under("table"))
	}
}

// nameTable gives a table that has no name that of its node.
func nameTable(settings *Value, node Text) *Value {
	writer := cmp.Or(settings.Member("w"), &Value{Kind: Object, Span: node.Span, implied: true})
	if writer.Kind != Object || writer.Member("name") != nil || writer.Member("url_template") != nil {
		return settings
	}
	return settings.with("w", writer.with("name", &Value{Kind: String, Text: node.Value, Span: node.Span, implied: true}))
}
