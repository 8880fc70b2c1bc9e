package query

import (
	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Settings is one of a script's "queries".
type Settings struct {
	Description string                        `key:"desc" doc:"What the query answers."`
	Parameters  script.Map[parameterSettings] `key:"params" doc:"What a caller gives, by name. Expressions see one as params.NAME."`
	Reader      *indexSettings                `key:"r" doc:"The rows to read. Without it there is one row, which has only the parameters."`
	Lookups     []lookupSettings              `key:"l" single:"true" doc:"What to look up for each row, in turn."`
	Model       *modelSettings                `key:"m" doc:"A model that scores each row. Expressions see what it adds as m."`
	Filter      script.Text                   `key:"filter" doc:"Keeps the rows for which this is true. It sees params, r, the lookups and m."`
	Processor   processorSettings             `key:"p"`
	Writer      replySettings                 `key:"w"`
	NewData     string                        `key:"new_data" choices:"auto,approve" default:"auto" doc:"Whether a new version of a dataset is served at once, or only once it is approved."`
	MaxScanned  int                           `key:"max_scanned" min:"1" default:"1000000" doc:"A call that would read more rows of its indexes is refused."`
	MaxRows     int                           `key:"max_rows" min:"1" default:"10000" doc:"A call that would return more rows is refused."`
}

type parameterSettings struct {
	Type    script.Text     `key:"type" doc:"A column's type; by default that of the default, or string. With a final ?, the parameter may be left out and is then null."`
	Default *script.Value   `key:"default" short:"true" doc:"The value if none is given. That of a date or a datetime may be now."`
	Doc     string          `key:"doc" doc:"What the parameter is for."`
	Choices []*script.Value `key:"choices" doc:"The only values allowed."`
}

// indexSettings chooses some rows of an index.
type indexSettings struct {
	Span    script.Span
	Dataset script.Text   `key:"dataset" required:"true" short:"true" doc:"The dataset to read."`
	Index   script.Text   `key:"index" doc:"Its index, if it has several."`
	Key     []script.Text `key:"key" single:"true" doc:"The values of the index's first fields."`
	Prefix  script.Text   `key:"prefix" doc:"How the next field, a string, starts."`
	From    script.Text   `key:"from" doc:"The least value of the next field."`
	After   script.Text   `key:"after" doc:"In place of from: the next field is greater than this."`
	To      script.Text   `key:"to" doc:"The greatest value of the next field."`
	Before  script.Text   `key:"before" doc:"In place of to: the next field is less than this."`
}

type lookupSettings struct {
	indexSettings
	Alias    script.Text   `key:"as" default:"l" doc:"What expressions call its rows."`
	On       *script.Value `key:"on" doc:"In place of key: the index's first fields, as a list of names or a mapping from those of r."`
	JoinType string        `key:"join_type" choices:"left,inner,semi,anti" default:"left" doc:"Which rows go on."`
	Filter   script.Text   `key:"filter" doc:"A condition that a match must meet."`
}

type modelSettings struct {
	Dataset  script.Text             `key:"dataset" required:"true" short:"true" doc:"The dataset that holds the model."`
	Features script.Map[script.Text] `key:"features" doc:"An expression for each feature that is not simply the field or parameter of its name."`
	Positive *script.Value           `key:"positive" doc:"The class whose probability is given; by default the second of two."`
	model.Options
}

type processorSettings struct {
	GroupBy *script.Value `key:"group_by" doc:"Returns a row for each key: a list of fields of r, in which {NAME: EXPRESSION} computes one. An empty list gives one row."`
}

type replySettings struct {
	Span   script.Span
	Fields script.Map[node.FieldSettings] `key:"fields" doc:"The reply's fields, by name; by default those of r, the lookups and m."`
	node.FieldChanges
	Having script.Text `key:"having" doc:"Keeps the rows for which this is true. It sees the computed fields as w."`
	Top    struct {
		Order script.Text   `key:"order" doc:"The fields to sort by, as in total(desc),id; by default the order of the index."`
		Limit *script.Value `key:"limit" doc:"How many rows to return: a number, or an expression of the parameters."`
	} `key:"top"`
}
