package tag

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

const oneSource = "give exactly one of tag_criteria, tag_criteria_url, first_match and rules_url"

// rule is one entry of first_match. Its test is a pattern or a condition.
type rule struct{ tag, test script.Text }

func listRules(builder *node.Builder, given *settings) (listed []rule) {
	switch {
	case given.Criteria != nil || given.CriteriaURL.Value != "" || given.FirstMatch != nil && given.RulesURL.Value != "":
		builder.Errorf(given.Span, "%s", oneSource)
	case given.FirstMatch != nil:
		listed = inlineRules(builder, given.FirstMatch)
	default:
		listed = fileRules(builder, given)
	}
	return slices.DeleteFunc(listed, func(each rule) bool {
		if each.tag.Value == "" {
			builder.Errorf(each.tag.Span, "the rule has no tag")
		} else if each.test.Value == "" {
			builder.Errorf(each.test.Span, "the rule for %q is blank", each.tag.Value).Hint = `to tag all other rows, use "else"`
		}
		return each.tag.Value == "" || each.test.Value == ""
	})
}

func inlineRules(builder *node.Builder, items []*script.Value) (listed []rule) {
	for _, item := range items {
		if len(item.Items) != 2 {
			builder.Errorf(item.Span, `a rule is [tag, pattern] or, without "of", [tag, condition]`)
			continue
		}
		var pair []script.Text
		if script.Decode(item, &pair, builder.Reporter); pair[0].Present() && pair[1].Present() {
			listed = append(listed, rule{tag: pair[0], test: pair[1]})
		}
	}
	return listed
}

func fileRules(builder *node.Builder, given *settings) (listed []rule) {
	text, readable := builder.Attachment(given.RulesURL)
	if !readable {
		return nil
	}
	records := script.ParseRecords(given.RulesURL.Value, text, builder.Reporter)
	if len(records) < 2 {
		if !builder.Failed() {
			builder.Errorf(given.RulesURL.Span, "the file holds no rules under its header")
		}
		return nil
	}
	header, testName := records[0], "condition"
	if given.Of.Present() {
		testName = "pattern"
	}
	tag, test := findHeader(header, "tag"), findHeader(header, testName)
	if tag < 0 || test < 0 {
		builder.Errorf(header[0].Span, `the first line must name the columns "tag" and %q`, testName).
			Hint = `rules have a pattern if the node has "of", and otherwise a condition`
		return nil
	}
	for _, cells := range records[1:] {
		if len(cells) > len(header) || len(cells) <= max(tag, test) {
			builder.Errorf(cells[0].Span, "the line has %d cells, but the header has %d", len(cells), len(header)).
				Hint = "put a cell that holds the separator between double quotes"
			continue
		}
		listed = append(listed, rule{tag: cells[tag], test: cells[test]})
	}
	return listed
}

func findHeader(header []script.Text, name string) int {
	return slices.IndexFunc(header, func(cell script.Text) bool { return strings.EqualFold(strings.TrimSpace(cell.Value), name) })
}
