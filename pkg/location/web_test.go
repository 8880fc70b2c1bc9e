package location

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var longAgo = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

func serveTagged(w http.ResponseWriter, r *http.Request, tag string, content []byte) {
	w.Header().Set("ETag", tag)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return packed.Bytes()
}

// replyUntilClose answers as HTTP/1.0 does, with nothing to say where the body ends.
func replyUntilClose(w http.ResponseWriter, content []byte) {
	connection, _, _ := http.NewResponseController(w).Hijack()
	_, _ = fmt.Fprintf(connection, "HTTP/1.0 200 OK\r\n\r\n%s", content)
	_ = connection.Close()
}

func TestPlainServers(t *testing.T) {
	type handler func(w http.ResponseWriter, r *http.Request, content []byte)
	for name, server := range map[string]struct {
		reply      handler
		downloaded bool
	}{
		"no ranges": {downloaded: true, reply: func(w http.ResponseWriter, _ *http.Request, content []byte) {
			w.Header().Set("Content-Length", strconv.Itoa(len(content)))
			_, _ = w.Write(content)
		}},
		"chunked":   {downloaded: true, reply: func(w http.ResponseWriter, _ *http.Request, content []byte) { _, _ = w.Write(content) }},
		"no length": {downloaded: true, reply: func(w http.ResponseWriter, _ *http.Request, content []byte) { replyUntilClose(w, content) }},
		"weak tag":  {downloaded: true, reply: func(w http.ResponseWriter, r *http.Request, content []byte) { serveTagged(w, r, `W/"1"`, content) }},
		"always gzip": {downloaded: true, reply: func(w http.ResponseWriter, r *http.Request, content []byte) {
			w.Header().Set("Content-Encoding", "gzip")
			serveTagged(w, r, `"1"`, gzipped(content))
		}},
		"dated now": {downloaded: true, reply: func(w http.ResponseWriter, r *http.Request, content []byte) {
			http.ServeContent(w, r, "", time.Now().Add(time.Minute), bytes.NewReader(content))
		}},
		"dated long ago": {reply: func(w http.ResponseWriter, r *http.Request, content []byte) {
			http.ServeContent(w, r, "", longAgo.Add(time.Duration(content[0])*time.Second), bytes.NewReader(content))
		}},
		"ignores conditions and most ranges": {reply: func(w http.ResponseWriter, r *http.Request, content []byte) {
			r.Header.Del("If-Match")
			if r.Header.Get("Range") != "bytes=0-0" {
				r.Header.Del("Range")
			}
			serveTagged(w, r, fmt.Sprintf(`"%d"`, content[0]), content)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var current atomic.Pointer[[]byte]
			first, second := randomBytes(100_000), randomBytes(100_000)
			second[0]++
			current.Store(&first)
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				server.reply(w, r, *current.Load())
			}) + "/a.csv"
			files := testFiles(t, Options{})
			requireContent(t, files, url, first)
			_, err := files.ReadAll(t.Context(), url, 99_999)
			require.ErrorContains(t, err, "limit")
			info, err := files.Stat(t.Context(), url)
			require.NoError(t, err)
			require.Equal(t, server.downloaded, strings.HasPrefix(info.Version, versionContent))
			require.False(t, info.Sequential, "a file must split the same way however it is fetched")

			reader, err := testFiles(t, Options{}).Open(t.Context(), url, info)
			require.NoError(t, err)
			middle := make([]byte, 100)
			_, err = reader.ReadAt(middle, 5000)
			require.NoError(t, err)
			require.Equal(t, first[5000:5100], middle)
			require.NoError(t, reader.Close())

			current.Store(&second)
			_, err = testFiles(t, Options{}).Open(t.Context(), url, info)
			require.ErrorIs(t, err, ErrChanged)
		})
	}
}

func TestTruncatedDownloadsFail(t *testing.T) {
	content := randomBytes(100_000)
	var replies atomic.Int32
	for name, handler := range map[string]http.HandlerFunc{
		"length": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100001")
			_, _ = w.Write(content)
		},
		"chunked": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(content)
			panic(http.ErrAbortHandler)
		},
		"gzip": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(gzipped(content)[:50_000])
		},
		"no length": func(w http.ResponseWriter, _ *http.Request) { replyUntilClose(w, content[:replies.Add(1000)]) },
	} {
		_, err := testFiles(t, Options{}).ReadAll(t.Context(), serve(t, handler)+"/a", 1<<20)
		require.ErrorIs(t, err, ErrUnavailable, name)
	}
}

func TestSequentialReadsShareRequests(t *testing.T) {
	content := randomBytes(16 << 20)
	var requests atomic.Int32
	reader := open(t, testFiles(t, Options{}), serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveTagged(w, r, `"1"`, content)
	}))
	requests.Store(0)
	buffer := make([]byte, 256<<10)
	for offset := 0; offset < len(content); offset += len(buffer) {
		_, err := reader.ReadAt(buffer, int64(offset))
		require.NoError(t, err)
		require.True(t, bytes.Equal(content[offset:offset+len(buffer)], buffer))
	}
	require.EqualValues(t, 3, requests.Load())
}

func TestWebResumes(t *testing.T) {
	content := randomBytes(1 << 20)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { serveTagged(w, r, `"1"`, content) })
	for _, link := range []*faultyLink{{budget: 100_000}, {budget: 600_000, hang: true}} {
		link.faults.Store(100)
		link.start(t, strings.TrimPrefix(url, "http://"))
		files := patientFiles(t, Options{}, patience{retry: quickRetries.retry, stall: 500 * time.Millisecond})
		requireContent(t, files, "http://"+link.address+"/a", content)
		require.Less(t, link.faults.Load(), int32(100))
	}
}

func TestResumeRefusesAnotherVersion(t *testing.T) {
	var broken atomic.Bool
	reader := open(t, testFiles(t, Options{}), serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case broken.Load():
			serveTagged(w, r, `"2"`, make([]byte, 10))
		case r.Header.Get("Range") == "bytes=0-0":
			serveTagged(w, r, `"1"`, make([]byte, 10))
		default:
			broken.Store(true)
			w.Header().Set("ETag", `"1"`)
			w.Header().Set("Content-Length", "10")
			_, _ = io.WriteString(w, "half")
		}
	}))
	_, err := reader.ReadAt(make([]byte, 10), 0)
	require.ErrorIs(t, err, ErrChanged)
}

func TestADroppedConnectionIsNotTheFilesEnd(t *testing.T) {
	reader := open(t, testFiles(t, Options{}), serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "bytes=0-0" {
			panic(http.ErrAbortHandler)
		}
		serveTagged(w, r, `"1"`, make([]byte, 10))
	}))
	_, err := reader.ReadAt(make([]byte, 10), 0)
	require.ErrorIs(t, err, ErrUnavailable)
	require.NotErrorIs(t, err, io.EOF)
}

func TestStatuses(t *testing.T) {
	for status, want := range map[int]struct {
		err      error
		requests int32
	}{401: {fs.ErrPermission, 1}, 404: {fs.ErrNotExist, 1}, 429: {ErrUnavailable, 3}, 503: {ErrUnavailable, 3}} {
		var requests atomic.Int32
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(status)
		})
		_, err := testFiles(t, Options{}).Stat(t.Context(), strings.Replace(url, "//", "//ann:hunter2@", 1)+"/a?token=hunter2")
		require.ErrorIs(t, err, want.err)
		require.ErrorContains(t, err, strconv.Itoa(status))
		require.NotContains(t, err.Error(), "hunter2")
		require.Equal(t, want.requests, requests.Load())
	}
}

func TestUntrustedCertificate(t *testing.T) {
	url, _ := serveTLS(t, http.NotFound)
	_, err := testFiles(t, Options{}).Stat(t.Context(), url)
	require.ErrorContains(t, err, "ca_path")
	require.NotErrorIs(t, err, ErrUnavailable)
	_, err = testFiles(t, Options{CAPath: t.TempDir()}).Stat(t.Context(), url)
	require.ErrorContains(t, err, "no readable PEM certificate")
}

func TestRedirects(t *testing.T) {
	plain := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "from:"+r.Referer()) })
	redirect := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, plain, http.StatusFound) }
	requireContent(t, testFiles(t, Options{}), serve(t, redirect)+"/?token=x", []byte("from:"))
	secure, caPath := serveTLS(t, redirect)
	_, err := testFiles(t, Options{CAPath: caPath}).Stat(t.Context(), secure)
	require.ErrorIs(t, err, errRedirect)
}

func TestRetryAfterIsHeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for header, want := range map[string]time.Duration{"7": 7 * time.Second, "3600": longestPause} {
			started := time.Now()
			err := retrier{tries: 2, firstDelay: time.Millisecond}.do(t.Context(), func() error {
				return statusError(&http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}})
			})
			require.ErrorIs(t, err, ErrUnavailable)
			require.ErrorContains(t, err, "HTTP 429")
			require.Equal(t, want, time.Since(started))
		}
		require.Equal(t, time.Minute, retryAfter(http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}))
	})
}
