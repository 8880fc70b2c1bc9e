// Package suggest finds the name that a user probably meant to type.
// The same word and candidates always give the same answer.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// closest returns the candidate nearest to word, ignoring case, if one is near
// enough to be a slip. Of equally near candidates it returns the first.
func closest(word string, candidates []string) (string, bool) {
	word = strings.ToLower(word)
	// Two swapped letters count as two edits, which a four-letter word is allowed.
	allowed := min(len(word)/2, 2+len(word)/10, 5)
	best, found := "", false
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= allowed {
			best, found, allowed = candidate, true, distance-1
		}
	}
	return best, found
}

// Hint returns `did you mean "x"?` for the closest candidate, or "" if none is close.
func Hint(word string, candidates []string) string {
	if name, found := closest(word, candidates); found {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return ""
}
