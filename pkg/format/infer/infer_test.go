package infer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
)

func TestFloatNeverChangesAWholePart(t *testing.T) {
	for text, want := range map[string]column.Type{
		"12345678901234567.0":   column.String,
		"-12345678901234567.00": column.String,
		"12345678901234568.0":   column.Float,
		"1234567890123456.78":   column.Decimal2,
		"0.12345678901234567":   column.Float,
	} {
		var c Column
		c.Add(column.Of(column.String, "1.5", text))
		got, _, err := c.Verdict(Marks{})
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}
