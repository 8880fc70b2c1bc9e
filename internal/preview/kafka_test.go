package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATopicIsSampledFromItsStart(t *testing.T) {
	const messages = 10_000
	topic := harness.NewTopic(t, 1)
	topic.Send(0, strings.Fields(lines(messages, func(i int) string { return fmt.Sprintf(`{"n":%d}`, i) }))...)
	text := fmt.Sprintf(`
nodes:
  read: {r: {kafka: {url: %q, topic: %q}, columns: {n: int}}}
  keep: {r: read, w: {dataset: numbers}}`, topic.URL, topic.Name)
	for _, target := range []string{"read", "keep"} {
		result, err := previewOn(t, location.New(location.Options{}), text, target)
		require.NoError(t, err, target)
		assert.Equal(t, []string{"0", "1"}, rowsOf(result)[:2], target)
		assert.Less(t, result.Page.Total, int64(messages), target)
		assert.Equal(t, []preview.SampledSource{{Node: "read", Rows: result.Page.Total}}, result.Sampled, target)
		assert.Contains(t, strings.Join(result.Notes, "\n"), "a run takes only what is new", target)
	}
}
