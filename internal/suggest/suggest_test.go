package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHint(t *testing.T) {
	candidates := []string{"id", "totals", "total", "name", "r"}
	for word, want := range map[string]string{
		"totl": `did you mean "total"?`, "anme": `did you mean "name"?`, "ID": `did you mean "id"?`,
		"quantity": "", "x": "", "": "",
	} {
		assert.Equal(t, want, Hint(word, candidates), word)
	}
}
