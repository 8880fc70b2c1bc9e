package files

import (
	"fmt"
	"slices"
)

// notes returns what the reader assumed, saying once what is true of many files.
func (n *reader) notes(read *chained, duplicates []string) (notes []string) {
	if n.inferred != nil {
		notes = append(notes, n.inferred.note())
	}
	var texts []string
	var skipped int64
	files := map[string][]string{}
	for i, own := range read.links {
		skipped += own.Skipped
		for _, text := range slices.Concat(own.Notes, read.surveyed[i]) {
			if files[text] == nil {
				texts = append(texts, text)
			}
			files[text] = append(files[text], own.File)
		}
	}
	if skipped > 0 {
		notes = append(notes, fmt.Sprintf("rows skipped, as they are blank, repeat the header or match \"skip\": %d", skipped))
	}
	for i, text := range texts {
		if texts[i] = files[text][0] + ": " + text; len(files[text]) > 1 {
			texts[i] = fmt.Sprintf("%s and %d more: %s", files[text][0], len(files[text])-1, text)
		}
	}
	return slices.Concat(abridged(duplicates), notes, absentNotes(read), abridged(texts))
}

// mostListed is how many texts of a list are shown.
const mostListed = 20

// abridged returns the first of many texts, and a count of the rest.
func abridged(texts []string) []string {
	if len(texts) <= mostListed {
		return texts
	}
	return append(texts[:mostListed:mostListed], fmt.Sprintf("and %d more", len(texts)-mostListed))
}
