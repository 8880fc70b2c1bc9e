package cell

import "time"

// isoLayouts are the spellings of ISO 8601 that a datetime with no format has. A time with no zone is in UTC.
var isoLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, time.DateOnly, "2006-01-02T15:04", "2006-01-02 15:04",
}

// fixedISOLayouts holds, by the length of their text, those that have a fast path, with T and then with a space.
var fixedISOLayouts = func() (byLength [len(naturalTimeLayout)][2]*fixedLayout) {
	for _, clock := range []string{"15:04", "15:04:05", "15:04:05Z07:00", "15:04:05.000", "15:04:05.000Z07:00", "15:04:05-07:00"} {
		for i, between := range []string{"T", " "} {
			fixed := compileFixedLayout(time.DateOnly + between + clock)
			byLength[len(fixed.template)][i] = fixed
		}
	}
	byLength[len(time.DateOnly)][0] = compileFixedLayout(time.DateOnly)
	return byLength
}()

// isoLayoutFor returns the fast layout that a text may have, or nil.
func isoLayoutFor(text string) *fixedLayout {
	switch between := len(time.DateOnly); {
	case len(text) >= len(fixedISOLayouts):
		return nil
	case len(text) > between && text[between] == ' ':
		return fixedISOLayouts[len(text)][1]
	}
	return fixedISOLayouts[len(text)][0]
}

func parseISO(text string) (value time.Time, ok bool) {
	for _, layout := range isoLayouts {
		if value, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return value, true
		}
	}
	return value, false
}
