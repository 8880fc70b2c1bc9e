package kafka_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/test/testenv"
)

func certificate(t *testing.T, name string) string {
	return url.QueryEscape(filepath.Join(testenv.Require(t, "RUNNEL_TEST_CERTIFICATES"), name))
}

func TestLogins(t *testing.T) {
	s := newSite(t, 1)
	server, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_KAFKA_PASSWORD"))
	require.NoError(t, err)
	password, _ := server.User.Password()
	tries := func(code int, password, mechanism string) string {
		address := fmt.Sprintf("'kafka://runnel:%s@%s?tls=true&ca_file=%s&sasl=%s'", password, server.Host, certificate(t, "ca.pem"), mechanism)
		s.scriptAt(address, "", numberColumn)
		return s.prints(code)
	}
	printed := ""
	for n, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		s.Send(0, numbered(n)...)
		refused := tries(1, password+"-wrong", mechanism)
		assert.Contains(t, refused, "SASL_AUTHENTICATION_FAILED")
		assert.NotContains(t, refused, "gave up after", "a wrong password is not tried again")
		printed += refused + tries(0, password, mechanism)
	}
	assert.Contains(t, tries(1, "REDACTED", "plain"), `give it to this process in the "credentials" setting`)
	s.Send(0, numbered(3)...)
	s.Write("runnel.json", fmt.Sprintf(`{"credentials": {"kafka://%s": %q}}`, server.Host, password))
	printed += tries(0, "REDACTED", "plain")
	assert.Equal(t, "0;1;2;3", s.dataset())

	assert.NotContains(t, printed, password)
	assert.Equal(t, -1, strings.Index(s.Stored(), password))
}

func TestCertificates(t *testing.T) {
	s := newSite(t, 1)
	s.Send(0, numbered(1)...)
	address := testenv.Require(t, "RUNNEL_TEST_KAFKA_CERTIFICATE") + "?tls=true"
	s.scriptAt("'"+address+"'", "", numberColumn)
	assert.Contains(t, s.prints(1), "certificate")
	address += "&ca_file=" + certificate(t, "ca.pem") + "&cert_file=" + certificate(t, "client.pem") + "&key_file=" + certificate(t, "client.key")
	s.scriptAt("'"+address+"'", "", numberColumn)
	assert.Equal(t, "1", s.collect())
}

func TestAWrongURLFailsTheFirstRunAtOnce(t *testing.T) {
	s := newSite(t, 1)
	server, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_KAFKA_PASSWORD"))
	require.NoError(t, err)
	for address, want := range map[string]string{
		s.URL + "?tls=true":      "TLS",
		"kafka://" + server.Host: "tls",
		"kafka://" + server.Host + "?tls=true&ca_file=" + certificate(t, "ca.pem"): "SASL",
	} {
		s.scriptAt("'"+address+"'", "", numberColumn)
		printed := s.prints(1)
		assert.Contains(t, printed, want)
		assert.NotContains(t, printed, "gave up after")
	}
}

func TestUnknownTopic(t *testing.T) {
	s := newSite(t, 1)
	s.Write("job.yaml", strings.Replace(s.Read("job.yaml"), s.Name, s.Name+"-absent", 1))
	assert.Contains(t, s.prints(1), `there is no topic "`+s.Name+`-absent"`)
}

func TestConfinementBindsTheBrokersThatAClusterNames(t *testing.T) {
	s := newSite(t, 1)
	// The broker is reached as localhost, and calls itself 127.0.0.1.
	advertised := strings.TrimPrefix(s.URL, "kafka://")
	first := strings.Replace(advertised, "127.0.0.1", "localhost", 1)
	s.scriptAt("'kafka://"+first+"'", "", numberColumn)
	program, diagnostics := node.Compile(&script.Source{URL: "job.yaml", Text: s.Read("job.yaml")}, node.Options{Registry: nodes.Builtin()})
	require.NotNil(t, program, diagnostics)
	find := func(limits *location.Confinement) error {
		stage, _, err := program.Node("new").Plan(t.Context(), node.Planner{})
		require.NoError(t, err)
		files := location.New(location.Options{}).Confined(limits)
		return program.Node("new").Execute(t.Context(), &node.Attempt{Stage: stage, Batch: &stage.Batches[0], Files: files, Progress: func(int) {}})
	}
	require.NoError(t, find(nil))
	require.ErrorContains(t, find(&location.Confinement{}), "no --allow-host "+first)
	require.ErrorContains(t, find(&location.Confinement{Hosts: []string{first}}), "no --allow-host "+advertised)
	require.NoError(t, find(&location.Confinement{Hosts: []string{first, advertised}}))
}
