package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCleaning(t *testing.T) {
	scope, batch := sample()
	for source, want := range map[string]string{
		"clean.Text(null)":                                  "string? null",
		"clean.Accents('Crème BRÛLÉE')":                     `string "Creme BRULEE"`,
		"clean.Email(' MAILTO:Ann+x@Example.COM ')":         `string? "ann+x@example.com"`,
		"clean.Email('ann@localhost')":                      "string? null",
		"clean.Email('a@b.com, c@d.com')":                   "string? null",
		"clean.Email('')":                                   "string? null",
		"clean.Email('n/a') ?? 'none'":                      `string "none"`,
		"clean.Email(r.größe > 1 ? 'a@b.c' : r.name)":       "string? null",
		"clean.Phone('202-555-0143 ext. 7', 'us')":          `string? "+12025550143"`,
		"clean.Phone('0044 (0)20 7946 0018', 'DE')":         `string? "+442079460018"`,
		"clean.Phone('+44 20 7946 0018', '')":               `string? "+442079460018"`,
		"clean.Phone('020 7946 0018', '')":                  "string? null",
		"clean.Phone('555-0143', 'US')":                     "string? null",
		"html.Text('a<br>b<script>x<y</script><!-- c -->')": `string "a b"`,
		"html.Text('1 < 2&nbsp;&lt;b&gt;<td>3<td>4')":       `string "1 < 2 <b> 3 4"`,
		"strings.Levenshtein('Иван', 'Иавн')":               "int 2",
		"strings.JaroWinkler('', 'a')":                      "float 0",
	} {
		assert.Equal(t, want, outcome(source, scope, batch), source)
	}
	assert.Contains(t, outcome("clean.Phone(r.name, 'UK')", scope, batch), `"UK" is not a country's ISO code`)
	assert.Contains(t, outcome("strings.Levenshtein(r.name, '"+strings.Repeat("a", maxMeasured+1)+"')", scope, batch), "at most 10000 bytes")
}
