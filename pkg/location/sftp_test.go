package location

import (
	"crypto/ed25519"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func sftpAddress(t *testing.T, url string) address {
	at, err := parse(url)
	require.NoError(t, err)
	return at
}

func saved(t *testing.T, folder, name, content string) string {
	require.NoError(t, os.MkdirAll(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	return filepath.Join(folder, name)
}

func loaded(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func TestSFTPHostKeys(t *testing.T) {
	folder, options := sftpFolder(t)
	stranger, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	require.NoError(t, err)
	changed := saved(t, t.TempDir(), "known_hosts", knownhosts.Line([]string{sftpAddress(t, folder).server().Host}, stranger))
	for file, advice := range map[string]string{"": "is not known.*ssh-keyscan -p", changed: "has changed.*ssh-keygen -f"} {
		options.KnownHosts = file
		_, err := testFiles(t, options).Stat(t.Context(), folder+"a")
		require.Regexp(t, advice, err)
		require.NotErrorIs(t, err, ErrUnavailable)
	}
}

func TestSFTPUserKeys(t *testing.T) {
	folder, options := sftpFolder(t)
	write(t, testFiles(t, options), folder+"a", []byte("x"))
	user := sftpAddress(t, folder).server().User.Username()
	key := loaded(t, options.PrivateKeys[user])

	t.Run("none", func(t *testing.T) {
		for _, keys := range []map[string]string{nil, {user: filepath.Join(t.TempDir(), "absent")}} {
			_, err := testFiles(t, Options{KnownHosts: options.KnownHosts, PrivateKeys: keys}).Stat(t.Context(), folder+"a")
			require.ErrorContains(t, err, "private_keys")
			require.NotErrorIs(t, err, ErrUnavailable)
			require.NotErrorIs(t, err, fs.ErrNotExist)
		}
	})
	t.Run("defaults", func(t *testing.T) {
		home := filepath.Join(isolate(t), ".ssh")
		saved(t, home, "id_ed25519", key)
		saved(t, home, "known_hosts", loaded(t, options.KnownHosts))
		requireContent(t, testFiles(t, Options{}), folder+"a", []byte("x"))
	})
	t.Run("agent", func(t *testing.T) {
		private, err := ssh.ParseRawPrivateKey([]byte(key))
		require.NoError(t, err)
		keyring := agent.NewKeyring()
		require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: private}))
		listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
		require.NoError(t, err)
		defer func() { _ = listener.Close() }()
		go func() {
			if connection, err := listener.Accept(); err == nil {
				_ = agent.ServeAgent(keyring, connection)
			}
		}()
		t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
		requireContent(t, testFiles(t, Options{KnownHosts: options.KnownHosts}), folder+"a", []byte("x"))
	})
}

func TestSFTPSurvivesBrokenConnections(t *testing.T) {
	for name, link := range map[string]*faultyLink{"cut": {budget: 2_500_000}, "stalled": {budget: 2_500_000, hang: true}} {
		t.Run(name, func(t *testing.T) {
			folder, options := sftpFolder(t)
			server := sftpAddress(t, folder).server().Host
			link.start(t, server)
			options.KnownHosts = saved(t, t.TempDir(), "known_hosts",
				strings.Replace(loaded(t, options.KnownHosts), knownhosts.Normalize(server), knownhosts.Normalize(link.address), 1))
			files := patientFiles(t, options, patience{retry: retrier{tries: 5, firstDelay: time.Millisecond}, stall: time.Second})
			url, content := strings.Replace(folder, server, link.address, 1)+"a", randomBytes(7<<20)
			link.faults.Store(1)
			write(t, files, url, content)
			require.Negative(t, link.faults.Swap(1))
			requireContent(t, files, url, content)
			require.Negative(t, link.faults.Load())
		})
	}
}
