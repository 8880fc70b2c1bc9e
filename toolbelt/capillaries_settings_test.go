package toolbelt

import (
	"io"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStockPythonTimeoutIsNoLimit(t *testing.T) {
	for milliseconds, want := range map[float64]time.Duration{5000: 0, 60000: time.Minute} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		timeout := flags.Duration("python-timeout", time.Hour, "")
		config := map[string]any{"custom_processors": map[string]any{"py_calc": map[string]any{"execution_timeout": milliseconds}}}
		require.NoError(t, applyCapillariesConfig(flags, "capitoolbelt.json", config, io.Discard))
		assert.Equal(t, want, *timeout)
	}
}
