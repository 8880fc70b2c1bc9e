package endtoend

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "hunter2hunter2"

func TestEverythingOverHTTPS(t *testing.T) {
	site := withCalculation(t, harness.Local(t), "def f(n):\n    return str(-n)\n")
	server := httptest.NewTLSServer(http.FileServer(http.Dir(site.Folder)))
	defer server.Close()
	edit(site, "copy.yaml", "code.py", `"`+server.URL+`/code.py"`)
	edit(site, "params.json", "in.csv", server.URL+"/in.csv")
	p := harness.Local(t)
	args := []string{"run", server.URL + "/copy.yaml", "--params", server.URL + "/params.json"}
	assert.Contains(t, p.Exits(2, args...).Stderr, "certificate")
	p.Write("ca/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Write("capitoolbelt.json", `{"ca_path": "ca"}`)
	p.Run(args...)
	p.Remove("capitoolbelt.json")
	p.Env["CAPI_CA_PATH"] = "ca"
	p.Run(args...)
	assert.Equal(t, "id,name\r\n1,-1\n2,-2\n", p.Read(output))
}

func TestEverythingOverS3(t *testing.T) {
	p := harness.Local(t)
	p.Inherit("AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	requireRemoteJob(t, p, testenv.Require(t, "RUNNEL_TEST_S3")+"/"+rand.Text(), location.Options{})
}

func TestEverythingOverSFTP(t *testing.T) {
	p := harness.Local(t)
	folder, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_SFTP") + "/" + rand.Text())
	require.NoError(t, err)
	user, key := folder.User.Username(), testenv.Require(t, "RUNNEL_TEST_SFTP_KEY")
	t.Cleanup(func() { _ = os.RemoveAll(folder.Path) })
	p.Env["CAPI_PRIVATE_KEYS"] = user + ":" + key
	assert.Contains(t, p.Exits(2, "run", folder.String()+"/copy.yaml").Stderr, "is not known")
	p.Env["RUNNEL_KNOWN_HOSTS"] = testenv.Require(t, "RUNNEL_TEST_SFTP_KNOWN_HOSTS")
	requireRemoteJob(t, p, folder.String(), location.Options{KnownHosts: p.Env["RUNNEL_KNOWN_HOSTS"], PrivateKeys: map[string]string{user: key}})

	delete(p.Env, "CAPI_PRIVATE_KEYS")
	p.Write("capitoolbelt.json", fmt.Sprintf(`{"private_keys": {%q: %q}}`, user, key))
	withCopyJob(p).Run(job("run", "--set", "out="+folder.String()+"/again.csv")...)
	assert.FileExists(t, folder.Path+"/again.csv")
}

// requireRemoteJob runs a job whose script, parameters, code, input and output are all in a remote folder.
func requireRemoteJob(t *testing.T, p *harness.Project, folder string, options location.Options) {
	for _, name := range []string{"HOME", "AWS_EC2_METADATA_DISABLED"} {
		t.Setenv(name, p.Env[name])
	}
	site := withCalculation(t, harness.Local(t), "def f(n):\n    return str(-n)\n")
	edit(site, "copy.yaml", "code.py", `"`+folder+`/code.py"`)
	edit(site, "params.json", "in.csv", folder+"/in.csv", output, folder+"/"+output)
	files := location.New(options)
	defer func() { _ = files.Close() }()
	uploaded := []string{"copy.yaml", "params.json", "code.py", "in.csv"}
	for _, name := range uploaded {
		writer, err := files.Create(t.Context(), folder+"/"+name)
		require.NoError(t, err)
		_, err = writer.Write([]byte(site.Read(name)))
		require.NoError(t, err)
		require.NoError(t, writer.Commit())
	}
	p.Run("run", folder+"/copy.yaml", "--params", folder+"/params.json")
	written, err := files.ReadAll(t.Context(), folder+"/"+output, 1000)
	require.NoError(t, err)
	assert.Equal(t, "id,name\r\n1,-1\n2,-2\n", string(written))
	for _, name := range append(uploaded, output) {
		require.NoError(t, files.Remove(t.Context(), folder+"/"+name))
	}
}

func TestAWSSettingsLoadOnlyForS3(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	p := withCopyJob(harness.Local(t))
	p.Env["AWS_PROFILE"], p.Env["AWS_ENDPOINT_URL_S3"] = "absent", server.URL
	p.Run(job("run")...)
	assert.Contains(t, p.Exits(1, job("run", "--set", "in=s3://bucket/in.csv")...).Stderr, "AWS settings")
}

func TestPasswordsInAScriptsURLs(t *testing.T) {
	const literal = "https://ann:kept@example.com/x"
	whole := serveGuarded(t)
	for name, written := range map[string]string{"written": whole, "parameter": "{in}", "assembled": strings.Replace(whole, secret, "{password}", 1)} {
		t.Run(name, func(t *testing.T) {
			p := withCopyJob(harness.Local(t))
			p.Env["RUNNEL_LOG_LEVEL"] = "debug"
			edit(p, "params.json", `"in.csv"`, `"`+whole+`", "password": "`+secret+`"`)
			edit(p, "copy.yaml", "{in}", written, "expression: r.name}", `expression: '"`+literal+`"'}`)
			results := []harness.Result{p.Exits(0, job("run")...), p.Exits(0, job("graph")...), p.Exits(0, "history", "--node", "read", "--json")}
			assert.Equal(t, "id,name\r\n1,"+literal+"\n2,"+literal+"\n", p.Read(output))
			edit(p, "params.json", "in.csv", "absent.csv")
			edit(p, "copy.yaml", "in.csv", "absent.csv")
			results = append(results, p.Exits(1, job("run")...), p.Exits(0, "status", "--json"))
			edit(p, "copy.yaml", `"]`, `", 7}`)
			results = append(results, p.Exits(2, job("run")...), p.Exits(2, job("validate", "--json")...))
			for _, result := range results {
				assert.NotContains(t, result.Stdout+result.Stderr, secret)
			}
			stored := p.Stored()
			assert.NotEqual(t, -1, strings.Index(stored, "ann:REDACTED@"), "the search can see stored URLs")
			assert.Equal(t, -1, strings.Index(stored, secret))
		})
	}
}

func TestPasswordsOfTheBackEnds(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	p.Env["RUNNEL_LOG_LEVEL"] = "debug"
	for _, each := range []struct{ variable, flag, check string }{
		{"RUNNEL_TEST_STORE", "--store=", "check_db_connectivity"}, {"RUNNEL_TEST_QUEUE", "--queue=", "check_queue_connectivity"},
	} {
		address, err := url.Parse(testenv.Require(t, each.variable))
		require.NoError(t, err)
		password, _ := address.User.Password()
		said := p.Run(each.check, each.flag+address.String())
		assert.Contains(t, said, address.Host)
		assert.NotContains(t, said, password+"@")
		address.User = url.UserPassword(address.User.Username(), secret)
		refused := p.Exits(1, job("run", each.flag+address.String())...)
		assert.NotContains(t, refused.Stdout+refused.Stderr, secret)
	}
}

// serveGuarded returns a URL of the items that works only with the secret that it holds.
func serveGuarded(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != secret || request.URL.Path != "/in.csv" {
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = reply.Write([]byte(items))
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//ann:"+secret+"@", 1) + "/in.csv"
}

func TestDaemonsGetSecretsFromTheirSettings(t *testing.T) {
	p := withCopyJob(harness.Local(t))
	broker, err := url.Parse(harness.Cluster(t).Env["RUNNEL_QUEUE"])
	require.NoError(t, err)
	p.Env["RUNNEL_QUEUE"], p.Env["RUNNEL_LOG_LEVEL"] = broker.String(), "debug"
	edit(p, "params.json", "in.csv", serveGuarded(t))

	uninformed := p.Daemon()
	failed := p.Exits(1, job("run")...)
	assert.Contains(t, failed.Stderr, "credentials")
	uninformed.Interrupt()
	results := []harness.Result{failed, uninformed.Exits(0)}

	informed := p.Daemon("--credentials", "127.0.0.1="+secret)
	results = append(results, p.Exits(0, job("run")...), informed.Output())
	assert.Equal(t, items, p.Read(output))
	everything := fmt.Sprint(results) + p.Stored()
	assert.Equal(t, -1, strings.Index(everything, secret))
	assert.Equal(t, -1, strings.Index(everything, broker.User.String()))
}

func TestTheSearchForSecretsSeesPackedRecords(t *testing.T) {
	// The script goes into one page of SQLite's, into several, and into a bundle.
	for _, comments := range []int{100, 1000, 10_000} {
		p := harness.Local(t)
		text := rand.Text()
		var script strings.Builder
		for range comments {
			script.WriteString("# " + rand.Text() + "\n")
		}
		p.Write("job.yaml", script.String()+"nodes: {load: {r: {urls: [in.csv], columns: {n: int}}}} # "+text+text)
		p.Write("in.csv", "n\n1\n")
		p.Run("run", "job.yaml")
		assert.NotEqual(t, -1, strings.Index(p.Stored(), text+text), "with %d comments", comments)
	}
}
