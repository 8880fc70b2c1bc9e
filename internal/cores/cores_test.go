package cores

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSparesAreAddedOnceAndNotCounted(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	defer counted.Store(0)

	t.Setenv("GOMAXPROCS", "3")
	AddSpares()
	assert.Equal(t, 3, runtime.GOMAXPROCS(0), "the user's limit was raised")

	t.Setenv("GOMAXPROCS", "")
	AddSpares()
	AddSpares()
	assert.Equal(t, 3+spares, runtime.GOMAXPROCS(0))
	assert.Equal(t, 3, Count())
}
