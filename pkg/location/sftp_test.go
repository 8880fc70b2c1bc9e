package location

import (
	"crypto/ed25519"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pkg/sftp"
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

func TestSFTPReadsAFileOnceItsSecondIsOver(t *testing.T) {
	folder, options := sftpFolder(t)
	limits := quickRetries
	limits.settle = time.Second
	files := patientFiles(t, options, limits)
	write(t, files, folder+"a", []byte("x"))
	open(t, files, folder+"a")
	file, err := os.Stat(sftpAddress(t, folder+"a").path)
	require.NoError(t, err)
	require.Greater(t, time.Now().Unix(), file.ModTime().Unix())
}

// serveOddSFTP starts a server that asks for its password in a prompt, and sends at most 16 KiB in a reply.
func serveOddSFTP(t *testing.T) (host string, options Options) {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	config := &ssh.ServerConfig{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		if answers, err := ask("", "", []string{"Password: "}, []bool{false}); err != nil || answers[0] != "right" {
			return nil, errors.New("refused")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(key)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	handlers := sftp.InMemHandler()
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go serveSFTPSession(connection, config, handlers)
		}
	}()
	host = listener.Addr().String()
	return host, Options{KnownHosts: saved(t, isolate(t), "known_hosts", knownhosts.Line([]string{host}, key.PublicKey()))}
}

func serveSFTPSession(connection net.Conn, config *ssh.ServerConfig, handlers sftp.Handlers) {
	_, channels, _, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	if channel, requests, err := (<-channels).Accept(); err == nil {
		_ = (<-requests).Reply(true, nil)
		handlers.FileGet = shortReplies{handlers.FileGet}
		_ = sftp.NewRequestServer(channel, handlers).Serve()
	}
}

type shortReplies struct{ sftp.FileReader }

func (s shortReplies) Fileread(request *sftp.Request) (io.ReaderAt, error) {
	file, err := s.FileReader.Fileread(request)
	return shortReader{file}, err
}

type shortReader struct{ io.ReaderAt }

func (s shortReader) ReadAt(buffer []byte, offset int64) (int, error) {
	return s.ReaderAt.ReadAt(buffer[:min(len(buffer), 16<<10)], offset)
}

func TestSFTPWithAPromptAndShortReplies(t *testing.T) {
	host, options := serveOddSFTP(t)
	files, content := testFiles(t, options), randomBytes(100_000)
	write(t, files, "sftp://ann:right@"+host+"/a", content)
	requireContent(t, files, "sftp://ann:right@"+host+"/a", content)
	for _, user := range []string{"ann:wrong", "ann"} {
		_, err := files.Stat(t.Context(), "sftp://"+user+"@"+host+"/a")
		require.ErrorContains(t, err, "cannot log in")
	}
}
