package location

import (
	"errors"
	"fmt"
	neturl "net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// The schemes that have a driver. A file:// URL is parsed into a local path.
const (
	schemeLocal = ""
	schemeHTTP  = "http"
	schemeHTTPS = "https"
	schemeS3    = "s3"
	schemeSFTP  = "sftp"
)

// A scheme needs two letters, so that C://data is a path.
var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)

// address is a parsed URL. Only a file:// URL is percent-decoded: other paths
// go to their driver as they were written.
type address struct {
	scheme    string
	authority string // [user[:password]@]host[:port], or a bucket
	path      string // separated by slashes
	query     string // with its "?"; only http(s) and databases have one
}

// parse reads the URL of a file.
func parse(url string) (address, error) {
	if isDatabase(url) {
		return address{}, fmt.Errorf("%s: this is a database, and a file is needed", Redact(url))
	}
	return parseAny(url)
}

func parseAny(url string) (address, error) {
	if url == "" {
		return address{}, errors.New("the file's URL is empty")
	}
	match := schemePrefix.FindStringSubmatch(url)
	if match == nil {
		return address{path: filepath.ToSlash(url)}, nil
	}
	scheme, rest := strings.ToLower(match[1]), url[len(match[0]):]
	var query string
	switch scheme {
	case "file":
		return parseFile(url, rest)
	case schemeHTTP, schemeHTTPS:
		rest, _, _ = strings.Cut(rest, "#")
		rest, query = cutBefore(rest, "?")
	case schemeS3, schemeSFTP:
	default:
		if !isDatabase(url) {
			return address{}, fmt.Errorf("%s: unknown scheme %q; use a local path, file://, http://, https://, s3:// or sftp://", Redact(url), scheme)
		}
		rest, query = cutBefore(rest, "?")
	}
	authority, name := cutBefore(rest, "/")
	if authority == "" {
		return address{}, fmt.Errorf("%s: a host or bucket must follow %s://", Redact(url), scheme)
	}
	if scheme == schemeS3 && strings.ContainsAny(authority, "@:") {
		return address{}, errors.New("an S3 URL is s3://bucket/key; credentials come from the AWS settings, and the server from AWS_ENDPOINT_URL")
	}
	if _, err := neturl.Parse(scheme + "://" + authority); err != nil {
		// Neither the URL nor the cause is shown: a malformed password cannot be told from the rest.
		return address{}, fmt.Errorf("the user, host or port of an %s:// URL is malformed; percent-encode punctuation in a password", scheme)
	}
	return address{scheme: scheme, authority: authority, path: name, query: query}, nil
}

func parseFile(url, rest string) (address, error) {
	host, name := cutBefore(rest, "/")
	if name == "" || (host != "" && host != "localhost") {
		return address{}, fmt.Errorf("%s: a file URL needs an absolute path, as in file:///data/orders.csv", Redact(url))
	}
	name, err := neturl.PathUnescape(name)
	if err != nil {
		return address{}, fmt.Errorf("%s: %w", url, err)
	}
	if strings.HasSuffix(filepath.VolumeName(name[1:]), ":") {
		name = name[1:]
	}
	return address{path: name}, nil
}

// cutBefore splits text at the first separator, which stays with the second part.
func cutBefore(text, separator string) (before, rest string) {
	if at := strings.Index(text, separator); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// String returns the URL, secrets included.
func (a address) String() string {
	if a.scheme == schemeLocal {
		return filepath.FromSlash(a.path)
	}
	return a.scheme + "://" + a.authority + a.path + a.query
}

// server returns the user, host and port of a remote address.
func (a address) server() *neturl.URL {
	server, _ := neturl.Parse(a.scheme + "://" + a.authority) // parse has checked it.
	return server
}

func (a address) isWeb() bool { return a.scheme == schemeHTTP || a.scheme == schemeHTTPS }

func (a address) name() string {
	_, name := path.Split(a.path)
	return name
}

// folder returns the address up to and including its last slash.
func (a address) folder() address { return a.sibling("") }

func (a address) sibling(name string) address {
	folder, _ := path.Split(a.path)
	if folder == "" && a.scheme != schemeLocal {
		folder = "/"
	}
	a.path = folder + name
	return a
}

// Resolve checks a URL and makes a relative local path absolute, taking it from directory.
func Resolve(directory, url string) (string, error) {
	at, err := parse(url)
	if err != nil {
		return "", err
	}
	if at.scheme != schemeLocal {
		return at.String(), nil
	}
	if filepath.IsAbs(at.String()) {
		return filepath.Clean(at.String()), nil
	}
	return filepath.Abs(filepath.Join(directory, at.String()))
}

// IsLocal reports whether url names a file on this machine.
func IsLocal(url string) bool {
	at, err := parse(url)
	return err == nil && at.scheme == schemeLocal
}

// Writable says why a file cannot be written to url, judging by the URL alone.
func Writable(url string) error {
	at, err := parse(url)
	switch {
	case err != nil:
		return err
	case at.isWeb():
		return fmt.Errorf("%s: %w", Redact(url), errReadOnly)
	case at.name() == "":
		return fmt.Errorf("%s: %w", Redact(url), errFolder)
	}
	return nil
}

// Base returns the name of the file, without its folder or query.
func Base(url string) string {
	at, err := parse(url)
	if err != nil {
		return path.Base(Redact(url))
	}
	if name, err := neturl.PathUnescape(at.name()); at.isWeb() && err == nil {
		return name
	}
	return at.name()
}

// Sibling returns the URL of the file called name in the same folder as url.
// A malformed url comes back as it is, to be reported when it is used.
func Sibling(url, name string) string {
	at, err := parse(url)
	if err != nil {
		return url
	}
	if at.isWeb() {
		name = (&neturl.URL{Path: name}).EscapedPath()
	}
	return at.sibling(name).String()
}
