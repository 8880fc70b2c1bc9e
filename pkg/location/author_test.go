package location

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRestore(t *testing.T) {
	const original = `a: {url: postgres://ann:one@host/db, table: t}
b: ["https://host/a.csv?token=two", "https://host/a.csv?token=three"]
c: sftp://bo:{password}@host/a.csv
`
	shown := Redact(original)
	for _, change := range [][2]string{{"table: t", "table: u"}, {", table: t", ""}, {"a: ", "z: 1\na: "}} {
		restored, err := Restore(strings.Replace(shown, change[0], change[1], 1), original)
		require.NoError(t, err)
		require.Equal(t, strings.Replace(original, change[0], change[1], 1), restored)
	}
	_, err := Restore(strings.Replace(shown, "@host/db", "@elsewhere/db", 1), original)
	require.ErrorContains(t, err, "type that again")
	_, err = Restore(strings.Replace(shown, `"https://host/a.csv?token=REDACTED", `, "", 1), original)
	require.ErrorContains(t, err, "several URLs")
}
