package endtoend

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/test/harness"
)

// review has the fields of both the example's input and its output.
type review struct {
	ID       int64
	User     struct{ ID int64 }
	ReviewID int64 `json:"review_id"`
	UserID   int64 `json:"user_id"`
	At       time.Time
	Stars    int
	Text     string
}

func decodeReviews(t *testing.T, from io.Reader) (reviews []review) {
	for decoder := json.NewDecoder(from); decoder.More(); {
		var r review
		require.NoError(t, decoder.Decode(&r))
		reviews = append(reviews, review{ReviewID: r.ID + r.ReviewID, UserID: r.User.ID + r.UserID, At: r.At, Stars: r.Stars, Text: r.Text})
	}
	return reviews
}

func TestReviewsExample(t *testing.T) {
	p, folder := harness.Local(t), filepath.Join(harness.Root(), "examples", "reviews")
	script, err := os.ReadFile(filepath.Join(folder, "script.yaml"))
	require.NoError(t, err)
	p.Write("script.yaml", string(script))
	said, err := exec.Command("go", "run", "-C", folder, "./generate", "-users", "2000", "-o", p.Path("in/reviews.tar")).CombinedOutput()
	require.NoError(t, err, string(said))
	p.Run("run", "script.yaml", "--set", "users=300", "--set", "since=2025-06-01")

	quiet := map[int64]bool{}
	for _, row := range records(t, p.Run("show", "chosen", "--format", "csv", "--limit", "0")) {
		id, err := strconv.ParseInt(row[0], 10, 64)
		require.NoError(t, err)
		quiet[id] = true
	}
	require.Len(t, quiet, 300)
	content := p.Read("in/reviews.tar")
	archive := tar.NewReader(strings.NewReader(content))
	for range 2 {
		_, err = archive.Next()
		require.NoError(t, err)
	}
	var theirs []review
	for _, r := range decodeReviews(t, archive) {
		if stillQuiet, chosen := quiet[r.UserID]; chosen {
			theirs, quiet[r.UserID] = append(theirs, r), stillQuiet && r.At.Format(time.DateOnly) < "2025-06-01"
		}
	}
	written, err := gzip.NewReader(strings.NewReader(p.Read("out/reviews.ndjson.gz")))
	require.NoError(t, err)
	assert.Equal(t, theirs, decodeReviews(t, written))
	var want, got []string
	for id, isQuiet := range quiet {
		if isQuiet {
			want = append(want, fmt.Sprint(id))
		}
	}
	for _, row := range records(t, p.Read("out/quiet_users.csv")) {
		got = append(got, row[0])
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, got)

	listener, received := listen(t), make(inbox, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return received, nil }))
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	p.Write("runnel.json", fmt.Sprintf(`{"smtp": "smtp://%s?tls=none", "mail_from": "runnel@example.com"}`, listener.Addr()))
	p.Write("in/reviews.tar", content[:len(content)/2])
	p.Exits(1, "run", "script.yaml")
	require.Len(t, received, 1)
	assert.Contains(t, <-received, "data-team@example.com")
}
