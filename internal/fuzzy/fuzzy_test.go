package fuzzy

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKnownMeasures(t *testing.T) {
	var meter Meter
	for _, c := range []struct {
		a, b       string
		similarity float64
		typos      int
	}{
		{"MARTHA", "MARHTA", 0.9611, 1}, {"DWAYNE", "DUANE", 0.84, 2}, {"DIXON", "DICKSONX", 0.8133, 4},
		{"", "", 1, 0}, {"", "é", 0, 1}, {"a", "b", 0, 1}, {"ca", "abc", 0, 3}, {"Иван", "Иавн", 0.925, 1},
	} {
		assert.InDelta(t, c.similarity, meter.JaroWinkler([]byte(c.a), []byte(c.b)), 1e-4, c)
		assert.Equal(t, c.typos, meter.Typos([]byte(c.a), []byte(c.b)), c)
	}
}

func TestMeasuresIgnoreTheAlphabetAndTheOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() []byte {
		text := make([]byte, random.IntN([]int{8, 70}[random.IntN(2)]))
		for i := range text {
			text[i] = byte('a' + random.IntN(4))
		}
		return text
	}
	cyrillic := func(text []byte) []byte { return bytes.Map(func(r rune) rune { return r - 'a' + 'а' }, text) }
	var meter Meter
	for range 10_000 {
		a, b := word(), word()
		require.Equal(t, meter.JaroWinkler(cyrillic(b), cyrillic(a)), meter.JaroWinkler(a, b), "%s %s", a, b)
		require.Equal(t, meter.Typos(cyrillic(b), cyrillic(a)), meter.Typos(a, b), "%s %s", a, b)
	}
}

func TestSoundex(t *testing.T) {
	for name, code := range map[string]string{
		"Robert": "R163", "rupert": "R163", "Ashcraft": "A261", "Tymczak": "T522", "Pfister": "P236", "Honeyman": "H555",
		"Lee": "L000", " O'Brien": "O165", "Émile": "E540", "": "", "42 [": "", "Иван": "",
	} {
		assert.Equal(t, ">"+code, string(AppendSoundex([]byte(">"), []byte(name))), name)
	}
}

func TestStandard(t *testing.T) {
	for text, standard := range map[string]string{
		"  Ann\t LEE\n": "ann lee", "Zoë\u00a0Mu\u0308l\u00adler": "zoe muller", "Łódź Straße": "lodz strasse", "İstanbul": "istanbul",
		"ＡＢＣ ﬁn": "abc fin", "ΟΔΌΣ": "οδοσ", "Йод": "йод", "がぎ": "がぎ", "हिंदी": "हिंदी", "한글": "한글", "\ufeff ": "",
	} {
		assert.Equal(t, "X"+standard, string(AppendStandard([]byte("X"), []byte(text))), text)
	}
}
