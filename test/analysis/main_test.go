package analysis

import (
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
