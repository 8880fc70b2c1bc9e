package toolbelt

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCapillariesPrivateKeys(t *testing.T) {
	for written, want := range map[string]pairs{
		`ann:/keys/a,bob:C:\keys\b`: {"ann": "/keys/a", "bob": `C:\keys\b`},
		`ann=C:\my keys\a`:          {"ann": `C:\my keys\a`},
	} {
		var got pairs
		require.NoError(t, got.Set(keyPairs(written)))
		require.Equal(t, want, got)
	}
}
