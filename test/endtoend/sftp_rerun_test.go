package endtoend

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/runnel-etl/runnel/test/testenv"
)

func TestARerunSeesAnSFTPEditThatKeepsSizeAndTime(t *testing.T) {
	remote, err := url.Parse(testenv.Require(t, "RUNNEL_TEST_SFTP"))
	require.NoError(t, err)
	remote.Path = filepath.Join(t.TempDir(), "in.csv")
	put := func(total string) {
		require.NoError(t, os.WriteFile(remote.Path, []byte("total\n"+total+"\n"), 0o600))
		require.NoError(t, os.Chtimes(remote.Path, time.Time{}, time.Unix(1_700_000_000, 0)))
	}
	p := harness.Local(t)
	p.Env["CAPI_PRIVATE_KEYS"] = remote.User.Username() + ":" + testenv.Require(t, "RUNNEL_TEST_SFTP_KEY")
	p.Env["RUNNEL_KNOWN_HOSTS"] = testenv.Require(t, "RUNNEL_TEST_SFTP_KNOWN_HOSTS")
	p.Write("job.yaml", "nodes:\n  load: {r: {urls: ['"+remote.String()+"']}}\n  save: {r: load, w: {url_template: out.csv}}")
	put("10.00")
	p.Run("run", "job.yaml")
	put("99.00")
	p.Run("rerun", "1", "--keyspace", "job", "--changed")
	assert.Equal(t, []string{"total", "99.00"}, strings.Fields(p.Read("out.csv")))

	put("55.00")
	plain := p.Exits(0, "rerun", "2", "--keyspace", "job")
	assert.NotContains(t, plain.Stdout+plain.Stderr, "edited")
	assert.Equal(t, []string{"total", "99.00"}, strings.Fields(p.Read("out.csv")))
}
