package toolbelt

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheBackEndsKeysAreOutOfAScriptsReach(t *testing.T) {
	s := settings{store: "cassandra://a,b/runnel?tls=true&key_file=store.pem", queue: "amqps://mq/?key_file=queue.pem"}
	for _, name := range []string{"store.pem", "queue.pem"} {
		path, err := filepath.Abs(name)
		require.NoError(t, err)
		require.Contains(t, s.privateFiles(), path)
	}
}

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
