package linkage

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
)

type linkSettings struct {
	ID        script.Text                 `key:"id" holds:"column" required:"true" doc:"The field that identifies a record: an int or a string, never null or repeated."`
	With      script.Text                 `key:"with" holds:"table" doc:"A second table, with the same fields. Each pair then has a record of r on the left and one of this on the right."`
	BlockOn   []ruleSettings              `key:"block_on" required:"true" single:"true" min:"1" doc:"The rules that choose pairs to score. Each is a field or an expression, or a list of them, on which both records must agree."`
	Compare   script.Map[compareSettings] `key:"compare" required:"true" min:"2" doc:"The values to compare, by name."`
	Household []script.Text               `key:"household" single:"true" doc:"Those of the compared values that different people share if they live or work together. Agreeing on these alone then makes no match."`
	Threshold *script.Value               `key:"threshold" doc:"The probability from which a pair is a match; by default 0.5."`
	Uncertain struct {
		Span script.Span
		From *script.Value `key:"from" doc:"The lowest probability of an uncertain pair; by default 0.1, or the threshold if that is lower."`
		To   *script.Value `key:"to" doc:"The probability from which a pair is certain; by default 0.9, or the threshold if that is higher."`
	} `key:"uncertain" doc:"Which pairs go to the side table uncertain too."`
	Decisions script.Text `key:"decisions" holds:"table" doc:"A table of left_id, right_id and match, which overrules the scores of its pairs."`
	MaxBlock  int64       `key:"max_block" default:"1000" min:"2" doc:"The most records that may share a rule's key."`
	Oversized string      `key:"oversized" choices:"fail,skip" default:"fail" doc:"What a larger block does: fail the node, or go to the side table skipped."`
	Seed      int64       `key:"seed" doc:"Chooses the samples from which the weights are learned."`
}

type ruleSettings struct {
	Span script.Span
	Keys []script.Text `key:"keys" holds:"column" required:"true" short:"true" single:"true" min:"1" doc:"The fields or expressions."`
}

type compareSettings struct {
	Span   script.Span
	As     string                  `key:"as" short:"true" choices:"exact,name,text,code,email,date,number" doc:"The kind of value, which decides the levels of agreement; by default text, date, number or exact, by its type."`
	Of     script.Text             `key:"of" doc:"The value, as a field or an expression; by default the field of this name."`
	Levels script.Map[script.Text] `key:"levels" min:"1" doc:"In place of as: conditions on the records left and right, by name, from the closest agreement down."`
}

const maxRules = 32

func buildLink(builder *node.Builder, settings *node.ProcessorSettings[linkSettings]) node.Node {
	given, first := &settings.Processor, inputAt(builder, 0)
	n := &link{maxBlock: given.MaxBlock, skips: given.Oversized == "skip", seed: uint64(given.Seed), schema: slices.Clone(first.schema)}
	id := first.idField(builder, given.ID)
	n.tables = []idColumn{first.ids(builder, id.Name, id.Type)}
	if second := namedInput(builder, given.With); second != nil {
		n.tables = append(n.tables, second.ids(builder, id.Name, id.Type))
		for i, field := range n.schema {
			if other := second.schema.Index(field.Name); other >= 0 && second.schema[other].Type.Nullable {
				n.schema[i].Type = field.Type.OrNull()
			}
		}
	}
	if decisions := namedInput(builder, given.Decisions); decisions != nil {
		n.decisions, n.decisionColumn = newPairTable(builder, decisions, id.Type), decisions.require(builder, matchField, column.Bool)
	}
	n.setRules(builder, given.BlockOn)
	n.setComparisons(builder, given.Compare)
	n.setHousehold(builder, given.Household, given.Compare.Names())
	n.setThresholds(builder, given)
	for _, records := range n.tables[1:] {
		for _, position := range n.uses() {
			records.require(builder, n.schema[position].Name, n.schema[position].Type)
		}
	}
	n.layOutRecords(id.Type)
	n.pairSchema = n.newPairSchema(id.Type)
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: n.pairSchema})
	builder.DeclareSide(uncertainSide, n.pairSchema)
	builder.DeclareSide(weightsSide, weightsSchema)
	builder.DeclareSide(blocksSide, blocksSchema)
	builder.DeclareSide(skippedSide, n.skippedSchema())
	return n
}

// compileValue compiles a field's bare name, or an expression on r.
func (n *link) compileValue(builder *node.Builder, text script.Text) *expression.Expression {
	if n.schema.Index(text.Value) >= 0 || n.schema != nil && token.IsIdentifier(text.Value) {
		if builder.Column(text, n.schema) < 0 {
			return nil
		}
		text.Value = "r." + text.Value
	}
	return builder.Compile(text, builder.Scope(expression.Input{Alias: "r", Schema: n.schema}), column.Type{})
}

func (n *link) setRules(builder *node.Builder, rules []ruleSettings) {
	if len(rules) > maxRules {
		builder.Errorf(rules[maxRules].Span, "there may be at most %d blocking rules", maxRules)
	}
	for _, given := range rules {
		var each rule
		var names []string
		for _, text := range given.Keys {
			if key := n.compileValue(builder, text); key != nil {
				each.keys, each.uses = append(each.keys, key), node.Union(each.uses, key.Uses(0))
			}
			names = append(names, text.Value)
		}
		each.name = strings.Join(names, ", ")
		n.rules = append(n.rules, each)
	}
}

func (n *link) setComparisons(builder *node.Builder, compare script.Map[compareSettings]) {
	switch {
	case len(compare) > maxComparisons:
		builder.Errorf(compare[maxComparisons].Name.Span, "at most %d values can be compared", maxComparisons)
	case len(compare) == 2:
		builder.Warnf(compare[1].Name.Span, "two values are too few to learn weights from reliably").Hint = "compare three or more"
	}
	for _, entry := range compare {
		given := entry.Value
		c := comparison{name: entry.Name.Value, value: n.compileValue(builder, cmp.Or(given.Of, entry.Name))}
		if c.value != nil {
			c.valueType, c.uses = c.value.Type(), c.value.Uses(0)
		}
		if given.Levels != nil {
			n.setLevels(builder, &c, given)
		} else if c.valueType.Valid() {
			c.setKind(builder, given.As, entry.Name.Span)
		}
		n.comparisons = append(n.comparisons, c)
	}
}

func (c *comparison) setKind(builder *node.Builder, name string, at script.Span) {
	c.kind = kindFor(name, c.valueType)
	if c.kind.types != nil && !slices.Contains(c.kind.types, c.valueType.Kind) {
		builder.Errorf(at, "%q is %s, so it cannot be compared as %s", c.name, c.valueType, name).Hint =
			fmt.Sprintf(`convert it with "of", or compare it as %s`, kindFor("", c.valueType).name)
	}
	c.levels = slices.Concat([]string{exactLevel}, c.kind.levels, []string{differentLevel})
}

func (n *link) setLevels(builder *node.Builder, c *comparison, given compareSettings) {
	if given.As != "" {
		builder.Errorf(given.Span, `give either "as" or "levels"`)
	}
	if len(given.Levels) >= missing {
		builder.Errorf(given.Span, "a comparison may have at most %d levels of its own", missing-1)
	}
	for _, level := range given.Levels {
		if name := level.Name; name.Value == differentLevel || name.Value == missingLevel {
			builder.Errorf(name.Span, "every comparison has the level %q already", name.Value).Hint = "leave it out, or choose another name"
		}
		if condition := builder.Compile(level.Value, builder.Scope(n.pairInputs()...), column.Bool); condition != nil {
			c.conditions, c.reads = append(c.conditions, condition), node.Union(c.reads, condition.Uses(0), condition.Uses(1))
		}
	}
	c.levels, c.uses = append(given.Levels.Names(), differentLevel), node.Union(c.uses, c.reads)
}

func (n *link) setHousehold(builder *node.Builder, shared []script.Text, compared []string) {
	for _, name := range shared {
		if index := slices.Index(compared, name.Value); index >= 0 {
			n.household = node.Union(n.household, []int{index})
		} else if compared != nil {
			builder.Errorf(name.Span, "%q is not compared", name.Value).Hint = node.Choices(name.Value, "The compared values are", compared)
		}
	}
	if n.household != nil && len(n.household) == len(compared) {
		builder.Errorf(shared[0].Span, "no compared value is left to tell the people of a household apart")
	}
	if n.household != nil && slices.Contains(compared, "household") {
		builder.Errorf(shared[0].Span, `a compared value named "household" would clash with the field household_weight`).Hint = `give it another name, and "of"`
	}
}

// pairInputs is what the conditions of custom levels see.
func (n *link) pairInputs() []expression.Input {
	return []expression.Input{{Alias: "left", Schema: n.schema}, {Alias: "right", Schema: n.schema}}
}

func (n *link) setThresholds(builder *node.Builder, given *linkSettings) {
	read := func(value *script.Value, otherwise float64) float64 {
		return figures.Share(builder, value, "a probability", otherwise)
	}
	n.threshold = read(given.Threshold, 0.5)
	n.uncertainFrom, n.uncertainTo = read(given.Uncertain.From, min(0.1, n.threshold)), read(given.Uncertain.To, max(0.9, n.threshold))
	if n.uncertainFrom > n.uncertainTo {
		builder.Errorf(given.Uncertain.Span, "uncertain pairs cannot range from %v down to %v", n.uncertainFrom, n.uncertainTo)
	}
}

// newPairSchema returns the fields of a scored pair, or nil if a mistake has left them unknown.
func (n *link) newPairSchema(id column.Type) column.Schema {
	if n.schema == nil {
		return nil
	}
	schema := column.Schema{
		{Name: leftField, Type: id}, {Name: rightField, Type: id}, {Name: matchField, Type: column.Bool},
		{Name: probabilityField, Type: column.Float}, {Name: weightField, Type: weightType}, {Name: decidedField, Type: column.Bool},
	}
	for i, c := range n.comparisons {
		value := n.records[firstValueColumn+i].Type
		if !c.valueType.Valid() {
			value = column.Type{}
		}
		schema = append(schema,
			column.Field{Name: c.name + "_left", Type: value}, column.Field{Name: c.name + "_right", Type: value},
			column.Field{Name: c.name + "_level", Type: column.String}, column.Field{Name: c.name + "_weight", Type: weightType})
	}
	if n.household != nil {
		schema = append(schema, column.Field{Name: "household_weight", Type: weightType})
	}
	return schema
}
