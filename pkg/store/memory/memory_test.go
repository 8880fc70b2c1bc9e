package memory_test

import (
	"testing"

	"github.com/runnel-etl/runnel/pkg/store/memory"
	"github.com/runnel-etl/runnel/pkg/store/storetest"
)

func TestConformance(t *testing.T) {
	shared := memory.New()
	storetest.Run(t, shared, shared)
}

func TestHeartbeatsExpire(t *testing.T) { storetest.HeartbeatsExpire(t, memory.New()) }
