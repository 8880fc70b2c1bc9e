package stored

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	fixtures    = "testdata/fixtures"
	archiveFile = "run.tar"
)

func allFixtures(t *testing.T) []string {
	found, err := filepath.Glob(fixtures + "/*")
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found
}

func TestEveryFixtureOpensWhole(t *testing.T) {
	t.Parallel()
	for _, fixture := range allFixtures(t) {
		t.Run(filepath.Base(fixture), func(t *testing.T) { checkFixture(t, fixture) })
	}
}

func checkFixture(t *testing.T, fixture string) {
	for _, b := range backEnds {
		t.Run(b.name, func(t *testing.T) {
			p := b.open(t, fixture)
			replay(t, p, readTranscript(t, filepath.Join(fixture, b.name+".txt")))
			checkTokens(t, p)
		})
	}
	t.Run("archive", func(t *testing.T) {
		replay(t, withArchive(t, fixture), readTranscript(t, filepath.Join(fixture, "archive.txt")))
	})
}

// open returns a project with a copy of a fixture's store.
func (b backEnd) open(t *testing.T, fixture string) *harness.Project {
	p := b.project(t)
	p.Env["RUNNEL_USER"] = "ann"
	p.Copy(filepath.Join(fixture, b.name), ".")
	b.restore(t, p, readFile(t, filepath.Join(fixture, b.file)))
	return p
}

func withArchive(t *testing.T, fixture string) *harness.Project {
	p := harness.Local(t)
	p.Env["RUNNEL_USER"] = "ann"
	p.Write(archiveFile, string(readFile(t, filepath.Join(fixture, archiveFile))))
	return p
}

func checkTokens(t *testing.T, p *harness.Project) {
	server, address := p.Start("serve", "--listen", "127.0.0.1:0", "--no-first-token"), ""
	harness.Await(t, "the server's address", func() bool {
		address = regexp.MustCompile(`http://[0-9.:]+`).FindString(server.Output().Stdout)
		return address != ""
	})
	call := func(token, query string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/q/"+query, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(p.Read(token)))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	assert.Equal(t, http.StatusOK, call("app.token", "latest?shop=north"))
	assert.Equal(t, http.StatusForbidden, call("app.token", "estimate?shop=north&ratio=1"))
	assert.Equal(t, http.StatusUnauthorized, call("revoked.token", "latest?shop=north"))
}
