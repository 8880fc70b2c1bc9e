package location

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httputil"
	neturl "net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
)

func s3Of(files *Files) *s3Driver {
	driver, _ := files.drivers[schemeS3].(*s3Driver)
	return driver
}

func TestAWSSettingsLoadOnlyForS3(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_PROFILE", "absent")
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	files, local := testFiles(t, Options{S3Endpoint: url}), filepath.Join(t.TempDir(), "a")
	write(t, files, local, nil)
	requireContent(t, files, local, nil)
	requireContent(t, files, url, nil)
	_, err := files.Stat(t.Context(), "s3://bucket/a")
	require.ErrorContains(t, err, "AWS settings")
	require.ErrorContains(t, err, "absent")
}

func TestS3WithoutCredentials(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	_, err := testFiles(t, Options{S3Endpoint: serve(t, http.NotFound)}).Stat(t.Context(), "s3://bucket/a")
	require.ErrorContains(t, err, "set AWS_ACCESS_KEY_ID")
	require.NotErrorIs(t, err, ErrUnavailable)
}

func TestS3FindsTheBucketsRegionOverTLS(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	url, caPath := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		serveTagged(w, r, `"1"`, []byte(r.URL.Path))
	})
	requireContent(t, testFiles(t, Options{S3Endpoint: url, CAPath: caPath}), "s3://bucket/a//b", []byte("/bucket/a//b"))
	t.Setenv("AWS_CA_BUNDLE", filepath.Join(caPath, "ca.pem"))
	requireContent(t, testFiles(t, Options{S3Endpoint: url}), "s3://bucket/a", []byte("/bucket/a"))
}

func TestS3Refusals(t *testing.T) {
	folder := s3Folder(t)
	_, err := testFiles(t, Options{}).Stat(t.Context(), "s3://no-such-bucket/a")
	require.ErrorContains(t, err, `there is no bucket "no-such-bucket"`)
	t.Run("wrong secret", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		_, err := testFiles(t, Options{}).Stat(t.Context(), folder+"a")
		require.ErrorIs(t, err, fs.ErrPermission)
	})
}

func TestS3CopiesAndListsInParts(t *testing.T) {
	folder, files := s3Folder(t), testFiles(t, Options{})
	s3Of(files).sizes.copyPart, s3Of(files).sizes.listPage = 5<<20, 2
	content, destination := randomBytes(11<<20), folder+"a +%.csv"
	write(t, files, Staging(destination, "t"), content)
	require.NoError(t, files.Move(t.Context(), Staging(destination, "t"), destination))
	requireContent(t, files, destination, content)
	require.ErrorIs(t, files.Move(t.Context(), Staging(destination, "t"), destination), fs.ErrNotExist)

	for i := range 4 {
		write(t, files, fmt.Sprint(folder, i), nil)
	}
	found, err := files.Glob(t.Context(), folder+"*")
	require.NoError(t, err)
	require.Len(t, found, 5)
}

func TestS3RemovesAbandonedUploads(t *testing.T) {
	folder, files := s3Folder(t), testFiles(t, Options{})
	staged, err := parse(Staging(folder+"a", "run-1"))
	require.NoError(t, err)
	uploads := func() int {
		left, err := send(t.Context(), s3Of(files), staged.authority, (*s3.Client).ListMultipartUploads,
			&s3.ListMultipartUploadsInput{Bucket: &staged.authority, Prefix: staged.key()})
		require.NoError(t, err)
		return len(left.Uploads)
	}
	s3Of(files).sizes.listPage = 2
	for i := range 5 {
		_, err = s3Of(files).startUpload(t.Context(), staged.sibling(fmt.Sprint(staged.name(), i)))
		require.NoError(t, err)
	}
	require.Equal(t, 5, uploads())
	require.NoError(t, files.RemoveStaging(t.Context(), folder+"a", "run-"))
	require.Zero(t, uploads())
}

func TestS3SurvivesBrokenConnections(t *testing.T) {
	url, content := s3Folder(t)+"a", randomBytes(9<<20)
	link := &faultyLink{budget: 600_000}
	link.start(t, strings.TrimPrefix(os.Getenv("AWS_ENDPOINT_URL_S3"), "http://"))
	files := testFiles(t, Options{S3Endpoint: "http://" + link.address})
	link.faults.Store(2)
	write(t, files, url, content)
	require.Negative(t, link.faults.Swap(8))
	requireContent(t, files, url, content)
	require.Negative(t, link.faults.Swap(1000))

	writer, err := files.Create(t.Context(), url)
	require.NoError(t, err)
	_, _ = writer.Write(randomBytes(10 << 20))
	require.ErrorIs(t, writer.Commit(), ErrUnavailable)
	requireContent(t, files, url, content)
}

// A bucket with Object Lock refuses an upload without a digest, and any bucket one with a wrong digest.
func TestS3UploadsCarryADigest(t *testing.T) {
	url := s3Folder(t) + "a"
	server, err := neturl.Parse(os.Getenv("AWS_ENDPOINT_URL_S3"))
	require.NoError(t, err)
	files := testFiles(t, Options{S3Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && r.Header.Get("Content-MD5") == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
	})})
	for _, content := range [][]byte{nil, randomBytes(9 << 20)} {
		write(t, files, url, content)
		requireContent(t, files, url, content)
	}
}
