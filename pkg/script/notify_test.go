package script_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
)

func loadNotify(notify string) (*script.Script, script.Diagnostics) {
	const nodes = "nodes: {a: {type: file_table, r: {urls: [a.csv]}, w: {name: a}}}\nnotify: "
	return script.Load(&script.Source{URL: "s.yaml", Text: nodes + notify})
}

func TestNotifyNamesEachRecipientOnce(t *testing.T) {
	loaded, diagnostics := loadNotify("[{email: 'Ann <ann@example.com>'}, {on: success, email: [ann@example.com], webhook: ops}]")
	assert.Empty(t, diagnostics)
	assert.Equal(t, []script.Recipient{
		{On: []script.Occasion{"failure", "success", "waiting"}, Email: "ann@example.com"},
		{On: []script.Occasion{"success"}, Webhook: "ops"},
	}, loaded.Recipients)
}

func TestNotifyMistakesHavePositions(t *testing.T) {
	for notify, want := range map[string]string{
		"[{on: done, webhook: ops}]":                       `s.yaml:2:15: notify: unknown occasion "done"`,
		"[{webhook: 'https://example.com/secret'}]":        "given by name",
		`[{email: "a@example.com\r\nBcc: b@example.com"}]`: "not one email address",
		"[{on: failure}]":                                  `needs "email" or "webhook"`,
	} {
		_, diagnostics := loadNotify(notify)
		assert.ErrorContains(t, diagnostics.Err(), want)
	}
}
