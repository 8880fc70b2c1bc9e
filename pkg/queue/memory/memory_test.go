package memory_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/queue/memory"
	"github.com/runnel-etl/runnel/pkg/queue/queuetest"
)

func TestConformance(t *testing.T) {
	queuetest.Run(t, func(*testing.T) (first, second queue.Queue) {
		shared := memory.New()
		return shared, shared
	})
}
