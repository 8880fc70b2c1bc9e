package script_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/runnel-etl/runnel/pkg/script"
)

func TestRecordsMustBeUTF8(t *testing.T) {
	reporter := script.NewReporter()
	assert.Nil(t, script.ParseRecords("rules.csv", "tag;pattern\nfood;M\xfcller\n", reporter))
	assert.ErrorContains(t, reporter.Diagnostics().Err(), "rules.csv:2:7: the text is not UTF-8")
}
