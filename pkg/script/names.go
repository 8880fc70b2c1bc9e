package script

import "strings"

// maxNameLength bounds the names of tables and indexes.
const maxNameLength = 42

const (
	indexPrefix = "idx"
	// uniquenessMark in an index's name excuses it from serving a lookup.
	uniquenessMark = "to_check_uniq"
)

func checkTableName(name Text, short bool, reporter *Reporter) {
	checkName("table", name, reporter)
	for _, prefix := range []string{indexPrefix, "wf", "system"} {
		if !short && strings.HasPrefix(name.Value, prefix) {
			reporter.Errorf(name.Span, "the table name %q cannot start with %q", name.Value, prefix)
		}
	}
}

func checkIndexName(name Text, reporter *Reporter) {
	checkName("index", name, reporter)
	if !strings.HasPrefix(name.Value, indexPrefix) {
		reporter.Errorf(name.Span, "the index name %q must start with %q", name.Value, indexPrefix)
	}
}

func checkName(of string, name Text, reporter *Reporter) {
	if strings.TrimFunc(name.Value, isNameCharacter) != "" {
		reporter.Errorf(name.Span, "the %s name %q may have only the letters A to Z, digits and underscores", of, name.Value)
	} else if len(name.Value) > maxNameLength {
		reporter.Errorf(name.Span, "the %s name has %d characters, and the limit is %d", of, len(name.Value), maxNameLength)
	}
}

func checkFieldName(name Text, reporter *Reporter) {
	if name.Value == "rowid" || name.Value == "batch_idx" {
		reporter.Errorf(name.Span, "the field name %q is reserved", name.Value)
	}
}
