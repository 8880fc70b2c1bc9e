package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// The version of a web file starts with what it was taken from.
const (
	versionETag     = "etag:"
	versionModified = "modified:"
	versionContent  = "content:"
)

const maximumRedirects = 10

var errRedirect = errors.New("redirect refused")

// webDriver reads http and https. It sends only GET, which is all that a
// presigned URL allows. A file is read by ranges if its server offers both
// ranges and a way to tell versions apart, and is otherwise downloaded.
type webDriver struct {
	caPath    string
	stall     time.Duration
	client    lazy[http.Client]
	downloads downloads
	// limits, unless nil, says where a redirect may lead.
	limits *Confinement
}

func (d *webDriver) newClient() (*http.Client, error) {
	transport, err := newTransport(nil, d.caPath, d.stall)
	return &http.Client{Transport: transport, CheckRedirect: d.checkRedirect}, err
}

func (d *webDriver) checkRedirect(request *http.Request, earlier []*http.Request) error {
	request.Header.Del("Referer") // It would carry the query's secrets to another server.
	if len(earlier) >= maximumRedirects {
		return fmt.Errorf("%w: more than %d in a row", errRedirect, maximumRedirects)
	}
	if earlier[len(earlier)-1].URL.Scheme == schemeHTTPS && request.URL.Scheme != schemeHTTPS {
		return fmt.Errorf("%w: it leads from https to %s", errRedirect, request.URL.Scheme)
	}
	if d.limits != nil {
		if err := d.limits.checkHost(request.URL); err != nil {
			return fmt.Errorf("%w: %w", errRedirect, err)
		}
	}
	return nil
}

// get returns a reply of any status.
func (d *webDriver) get(ctx context.Context, at address, header http.Header) (*http.Response, error) {
	client, err := d.client.get(d.newClient)
	if err != nil {
		return nil, err
	}
	at.query = strings.ReplaceAll(at.query, " ", "%20")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err) // The outer error repeats the URL, with secrets.
	}
	request.Header = header
	header.Set("Accept-Encoding", "identity")
	header.Set("User-Agent", "runnel")
	response, err := client.Do(request)
	if err != nil {
		return nil, classifyNetwork(err)
	}
	return response, nil
}

func statusError(response *http.Response) error {
	cause := fmt.Errorf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if pause := retryAfter(response.Header); pause > 0 {
		cause = pauseError{cause, pause}
	}
	return classifyStatus(response.StatusCode, cause)
}

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(until)
	}
	pause, _ := time.ParseDuration(header.Get("Retry-After") + "s")
	return pause
}

// probe asks for the first byte, which shows whether ranges work.
func (d *webDriver) probe(ctx context.Context, at address) (*http.Response, error) {
	return d.get(ctx, at, http.Header{"Range": {rangeHeader(0, 1)}})
}

func (d *webDriver) stat(ctx context.Context, at address) (Info, error) {
	return d.statUpTo(ctx, at, noLimit)
}

// statUpTo gives up a download that passes limit.
func (d *webDriver) statUpTo(ctx context.Context, at address, limit int64) (Info, error) {
	response, err := d.probe(ctx, at)
	if err != nil {
		return Info{}, err
	}
	defer func() { _ = response.Body.Close() }()
	var file *download
	switch response.StatusCode {
	case http.StatusOK:
		file, err = d.save(ctx, at, response, limit)
	case http.StatusPartialContent:
		_, size := parseContentRange(response.Header.Get("Content-Range"))
		if version := validator(response.Header); size >= 0 && version != "" && contentEncoding(response) == "" {
			_, _ = io.CopyN(io.Discard, response.Body, 2) // Reaching the end frees the connection.
			return Info{Size: size, Version: version}, nil
		}
		fallthrough
	case http.StatusRequestedRangeNotSatisfiable, http.StatusBadRequest, http.StatusNotImplemented:
		file, err = d.download(ctx, at, limit)
	default:
		err = statusError(response)
	}
	if err != nil {
		return Info{}, err
	}
	d.downloads.keep(at.String(), file)
	return file.info, nil
}

// validator returns a version that the server can be held to, or "".
func validator(header http.Header) string {
	if tag := header.Get("ETag"); strings.HasPrefix(tag, `"`) {
		return versionETag + tag
	}
	// A file dated this very second can change again and keep its date.
	modified, modifiedErr := http.ParseTime(header.Get("Last-Modified"))
	now, nowErr := http.ParseTime(header.Get("Date"))
	if modifiedErr == nil && nowErr == nil && now.Sub(modified) > time.Second {
		return versionModified + header.Get("Last-Modified")
	}
	return ""
}

func (d *webDriver) open(ctx context.Context, at address, version Info) (source, error) {
	if strings.HasPrefix(version.Version, versionContent) {
		return d.openDownload(ctx, at, version)
	}
	fetch := func(start, end int64) (io.ReadCloser, error) { return d.fetch(ctx, at, version, start, end) }
	check := func() error {
		body, err := fetch(0, 1)
		if err != nil {
			return err
		}
		_, _ = io.CopyN(io.Discard, body, 2)
		return body.Close()
	}
	if version.Size == 0 {
		check = func() error { return expect(version)(d.stat(ctx, at)) }
	}
	return &rangeReader{size: version.Size, fetch: fetch, check: check}, check()
}

func (d *webDriver) fetch(ctx context.Context, at address, version Info, start, end int64) (io.ReadCloser, error) {
	header := http.Header{"Range": {rangeHeader(start, end)}}
	reported, wanted := "Last-Modified", strings.TrimPrefix(version.Version, versionModified)
	if tag, ok := strings.CutPrefix(version.Version, versionETag); ok {
		reported, wanted = "ETag", tag
		header.Set("If-Match", tag)
	}
	response, err := d.get(ctx, at, header)
	if err != nil {
		return nil, err
	}
	// Servers may ignore a condition or a range, so the reply is what counts.
	switch {
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent:
		err = statusError(response)
	case response.Header.Get(reported) != wanted || contentEncoding(response) != "":
		err = ErrChanged
	case response.StatusCode == http.StatusPartialContent:
		err = checkRange(response.Header.Get("Content-Range"), start, version.Size)
	case response.ContentLength >= 0 && response.ContentLength != version.Size:
		err = ErrChanged
	default:
		if _, err = io.CopyN(io.Discard, response.Body, start); err != nil {
			err = transient(err)
		}
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func (*webDriver) list(context.Context, address) ([]entry, error) { return nil, errReadOnly }

func (*webDriver) create(context.Context, address) (Writer, error) { return nil, errReadOnly }

func (*webDriver) move(context.Context, address, address) error { return errReadOnly }

func (*webDriver) remove(context.Context, address) error { return errReadOnly }

func (d *webDriver) close() error {
	if client := d.client.made(); client != nil {
		client.CloseIdleConnections()
	}
	d.downloads.dropAll()
	return nil
}
