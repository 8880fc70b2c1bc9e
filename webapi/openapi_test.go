package webapi_test

import (
	"flag"
	"net/http/httptest"
	"os"
	"testing"
	"testing/fstest"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/stretchr/testify/require"
)

var rewrite = flag.Bool("rewrite", false, "write openapi.json again")

func TestOpenAPIDocumentIsCurrent(t *testing.T) {
	server, err := webapi.New(webapi.Options{Engine: run.New(run.Options{}), Files: location.New(location.Options{}), UI: fstest.MapFS{}})
	require.NoError(t, err)
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, httptest.NewRequest("GET", "http://localhost/openapi.json", nil))
	require.Equal(t, 200, reply.Code)
	if *rewrite {
		require.NoError(t, os.WriteFile("openapi.json", reply.Body.Bytes(), 0o644))
	}
	committed, err := os.ReadFile("openapi.json")
	require.NoError(t, err)
	require.True(t, string(committed) == reply.Body.String(), "openapi.json is out of date; run: go test ./webapi -run OpenAPI -rewrite")
}
