package location

import (
	"context"
	crypto "crypto/rand"
	"encoding/pem"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/test/testenv"
)

var quickRetries = patience{retry: retrier{tries: 3, firstDelay: time.Millisecond}, stall: 30 * time.Second}

func testFiles(t *testing.T, options Options) *Files { return patientFiles(t, options, quickRetries) }

func patientFiles(t *testing.T, options Options, limits patience) *Files {
	files := newFiles(options, limits)
	t.Cleanup(func() { require.NoError(t, files.Close()) })
	return files
}

// isolate keeps a test from the user's own keys, agent and AWS settings.
func isolate(t *testing.T) (home string) {
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"} {
		t.Setenv(name, filepath.Join(home, name))
	}
	for _, name := range []string{"SSH_AUTH_SOCK", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return home
}

func s3Folder(t *testing.T) string {
	bucket := testenv.Require(t, "RUNNEL_TEST_S3")
	testenv.Require(t, "AWS_ENDPOINT_URL_S3")
	isolate(t)
	return removedAfter(t, Options{}, bucket+"/"+crypto.Text()+"/")
}

func sftpFolder(t *testing.T) (string, Options) {
	folder := testenv.Require(t, "RUNNEL_TEST_SFTP") + "/" + crypto.Text() + "/"
	isolate(t)
	at, err := parse(folder)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(at.path)) })
	return folder, Options{
		KnownHosts:  testenv.Require(t, "RUNNEL_TEST_SFTP_KNOWN_HOSTS"),
		PrivateKeys: map[string]string{at.server().User.Username(): testenv.Require(t, "RUNNEL_TEST_SFTP_KEY")},
	}
}

func removedAfter(t *testing.T, options Options, folder string) string {
	files := testFiles(t, options)
	t.Cleanup(func() {
		left, err := files.Glob(context.Background(), folder+"**")
		require.NoError(t, err)
		for _, url := range left {
			require.NoError(t, files.Remove(context.Background(), url))
		}
	})
	return folder
}

func randomBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(content)
	return content
}

func write(t *testing.T, files *Files, url string, content []byte) {
	t.Helper()
	writer, err := files.Create(t.Context(), url)
	require.NoError(t, err)
	for len(content) > 0 {
		count, err := writer.Write(content[:min(len(content), 700_001)])
		require.NoError(t, err)
		content = content[count:]
	}
	require.NoError(t, writer.Commit())
	writer.Abort()
}

func requireContent(t *testing.T, files *Files, url string, want []byte) {
	t.Helper()
	got, err := files.ReadAll(t.Context(), url, int64(len(want)))
	require.NoError(t, err)
	require.True(t, string(want) == string(got), "%s holds %d bytes that differ from the %d written", url, len(got), len(want))
}

func open(t *testing.T, files *Files, url string) Reader {
	t.Helper()
	info, err := files.Stat(t.Context(), url)
	require.NoError(t, err)
	reader, err := files.Open(t.Context(), url, info)
	require.NoError(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveTLS(t *testing.T, handler http.HandlerFunc) (url, caPath string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	caPath = t.TempDir()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(t, os.WriteFile(filepath.Join(caPath, "ca.pem"), certificate, 0o600))
	return server.URL, caPath
}

// faultyLink relays to a test server. While faults last, it breaks each
// connection, or lets it hang, once that has carried budget bytes one way.
type faultyLink struct {
	address string
	budget  int64
	hang    bool
	faults  atomic.Int32
}

func (l *faultyLink) start(t *testing.T, server string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l.address = listener.Addr().String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				_ = client.Close()
				continue
			}
			go l.relay(t.Context(), client, upstream)
			go l.relay(t.Context(), upstream, client)
		}
	}()
}

func (l *faultyLink) relay(ctx context.Context, to, from net.Conn) {
	defer func() { _, _ = to.Close(), from.Close() }()
	for {
		if _, err := io.CopyN(to, from, l.budget); err != nil {
			return
		}
		if l.faults.Add(-1) >= 0 {
			break
		}
	}
	if l.hang {
		<-ctx.Done()
	}
}
