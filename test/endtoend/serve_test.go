package endtoend

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

// webServer is runnel serve, and the token that requests carry.
type webServer struct {
	*harness.Process
	t          *testing.T
	client     *http.Client
	url, token string
}

func serve(t *testing.T, p *harness.Project, args ...string) *webServer {
	s := &webServer{Process: p.Start(append([]string{"serve", "--no-first-token=false"}, args...)...), t: t, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	harness.Await(t, "the server's address", func() bool { return strings.Contains(s.Output().Stdout, "token") })
	s.url = regexp.MustCompile(`https?://[0-9.:]+`).FindString(s.Output().Stdout)
	_, link, _ := strings.Cut(s.Output().Stdout, s.url+"/#token=")
	s.token = strings.TrimSpace(link)
	return s
}

func (s *webServer) call(status int, method, path, body string, headers ...string) string {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, status, response.StatusCode, string(text))
	return string(text)
}

// run starts the copy job, and returns its status once it has ended.
func (s *webServer) run(number, parameters string) (status string) {
	s.call(201, "POST", "/api/keyspaces/copy/runs", `{"script": "copy.yaml", "parameters_file": "params.json", "parameters": {`+parameters+`}}`)
	harness.Await(s.t, "the run's end", func() bool {
		return strings.Contains(s.call(200, "GET", "/ks/copy/run/"+number+"/node_history", ""), `"final_status":2`)
	})
	return s.call(200, "GET", "/api/keyspaces/copy/runs/"+number, "")
}

func TestServe(t *testing.T) {
	harness.OnBothBackEnds(t, func(t *testing.T, p *harness.Project) {
		withCopyJob(p).Write("settings.json", `{"log_level": "debug"}`)
		first := serve(t, p, "--listen", "127.0.0.1:0", "--config", "settings.json")
		require.NotContains(t, first.run("1", ""), "failure")
		require.FileExists(t, p.Path(output))
		first.call(403, "GET", "/api/scripts/form?path=settings.json", "")

		// Only the process that plans or runs the batch can see where this pattern leads.
		outside := harness.Local(t)
		outside.Write("in.csv", items)
		p.Write("linked/a.csv", items)
		require.NoError(t, os.Symlink(outside.Path("in.csv"), p.Path("linked/b.csv")))
		require.Contains(t, first.run("2", `"in": "linked/*.csv"`), "outside the server's roots")

		second := serve(t, p, "--listen", "127.0.0.1:0")
		require.Empty(t, second.token, "only the first start prints a link")
		second.token = strings.TrimSpace(p.Run("token", "create", "ann", "--role", "operator"))
		require.Contains(t, second.call(200, "GET", "/api/session", ""), `"name":"ann","role":"operator"`)
		require.NotContains(t, p.Run("token", "list"), second.token)
		first.call(204, "DELETE", "/api/tokens/ann", "")
		second.call(401, "GET", "/api/session", "")
		p.Run("token", "revoke", "admin")
		first.call(401, "GET", "/api/session", "")
		require.Contains(t, p.Run("audit"), "revoke token")

		first.Interrupt()
		require.NotContains(t, first.Exits(0).Stderr, first.token)
	})
}

func TestServeWritesNoTokenToALog(t *testing.T) {
	p := harness.Local(t)
	server := p.Start("serve", "--listen", "127.0.0.1:0")
	harness.Await(t, "the greeting", func() bool { return strings.Contains(server.Output().Stdout, "token") })
	require.NotContains(t, server.Output().Stdout, "runnel_")
	require.NotContains(t, p.Run("token", "list"), "admin")
}

func TestATokenCanBePrintedAsALoginLink(t *testing.T) {
	p := harness.Local(t)
	require.Regexp(t, `^http://127.0.0.1:6543/#token=runnel_\w+\n$`, p.Run("token", "create", "ann", "--link"))
	require.Contains(t, p.Run("token", "create", "bo", "--link", "--public-url", "https://etl.example/"), "https://etl.example/#token=runnel_")
}

func TestServeRefusesUnsafeSettings(t *testing.T) {
	p := harness.Local(t)
	for message, args := range map[string][]string{
		"unencrypted":      {"--listen", "0.0.0.0:0"},
		"go together":      {"--listen", "127.0.0.1:0", "--tls-key", "key.pem"},
		"is not a folder":  {"--listen", "127.0.0.1:0", "--root", "absent"},
		"is not a HOST":    {"--listen", "127.0.0.1:0", "--allow-host", "https://files.example/"},
		"is not an origin": {"--listen", "127.0.0.1:0", "--public-url", "etl.example"},
	} {
		require.Contains(t, p.Exits(2, append([]string{"serve"}, args...)...).Stderr, message)
	}
}

func TestServeTakesCapillariesSettingsAndSpeaksTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // Only its certificate, and a client that trusts it, are wanted.
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	p := harness.Local(t)
	p.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	p.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	p.Write("capiwebapi.json", `{"webapi": {"webapi_port": 0, "access_control_allow_origin": "http://a.example,http://b.example"}}`)

	s := serve(t, withCopyJob(p), "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--store", "data")
	s.client = lender.Client()
	require.True(t, strings.HasPrefix(s.url, "https://") && !strings.HasSuffix(s.url, ":6543"), s.url)
	s.call(204, "OPTIONS", "/ks/copy/run", "", "Origin", "http://b.example")
	for _, private := range []string{"key.pem", "capiwebapi.json", "data/a.csv"} {
		body := `{"script": "copy.yaml", "parameters_file": "params.json", "parameters": {"in": "` + private + `"}}`
		require.Contains(t, s.call(403, "POST", "/api/keyspaces/copy/runs", body), "Runnel's own files")
	}
}
