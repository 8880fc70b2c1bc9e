package cell

import "unicode/utf8"

// Clip copies at most limit bytes of text, cutting between characters and marking the cut.
func Clip(text []byte, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return string(text[:limit]) + "…"
}
