package toolbelt

import (
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/stretchr/testify/require"
)

func TestGCRules(t *testing.T) {
	var rules gcRules
	require.NoError(t, rules.Set("30d, clean=5m,dataset:readings=2h"))
	require.Equal(t, gcRules{
		{Retention: run.Retention{Keep: 10, OlderThan: 30 * day, Grace: time.Hour}},
		{Keyspace: "clean", Retention: run.Retention{Keep: 10, OlderThan: 5 * time.Minute, Grace: 5 * time.Minute}},
		{Datasets: []string{"readings"}, Retention: run.Retention{Keep: 10, OlderThan: 2 * time.Hour, Grace: time.Hour}},
	}, rules)
	for _, wrong := range []string{"", "0s", "true", "=1h", "clean", "dataset:=1h", "close=365d,30d"} {
		require.Error(t, new(gcRules).Set(wrong), wrong)
	}
}
