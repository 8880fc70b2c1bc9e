// Package endpoint holds what the clients of network back ends share: URLs
// with credentials, TLS settings, and calls that cannot be cancelled.
//
// No error from this package holds a password, even if the URL is malformed.
package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Endpoint is a parsed scheme://[user:password@]host[:port][,host…][/path][?options].
type Endpoint struct {
	Scheme string
	// User is nil if the URL has no credentials.
	User *url.Userinfo
	// Hosts are in host:port form.
	Hosts []string
	// Path is decoded and has no leading slash.
	Path    string
	Options url.Values
}

var (
	// An "@" past the hosts means that a password holds an unescaped delimiter.
	// Refusing it keeps pieces of that password from being taken for a host or a path.
	urlParts  = regexp.MustCompile(`^([a-zA-Z]+)://([^/?#]*@)?([^/?#@]*)([/?][^#@]*)?$`)
	hostParts = regexp.MustCompile(`^(?:([\w.-]+)|\[([0-9a-fA-F:.]+)\])(?::(\d+))?$`)

	errMalformed = errors.New("malformed URL: expected scheme://[user:password@]host[:port]/…, " +
		"with any of @ / ? # % and space in a password or an option percent-encoded")
)

// AddressError is a mistake in an address that shows before any server is asked.
type AddressError struct{ Cause error }

func (e AddressError) Error() string { return e.Cause.Error() }
func (e AddressError) Unwrap() error { return e.Cause }

// Parse reads a URL. ports lists the allowed schemes with their default ports,
// and options the allowed options besides those that TLS reads.
func Parse(address string, ports map[string]int, options ...string) (Endpoint, error) {
	parts := urlParts.FindStringSubmatch(address)
	if parts == nil {
		return Endpoint{}, errMalformed
	}
	// net/url cannot read a list of hosts, and its errors quote their input.
	parsed, err := url.Parse(parts[1] + "://" + parts[2] + "host" + parts[4])
	if err != nil {
		return Endpoint{}, errMalformed
	}
	port, known := ports[parsed.Scheme]
	if !known {
		return Endpoint{}, fmt.Errorf("the URL must start with %s://", strings.Join(slices.Sorted(maps.Keys(ports)), ":// or "))
	}
	e := Endpoint{Scheme: parsed.Scheme, User: parsed.User, Path: strings.TrimPrefix(parsed.Path, "/")}
	if e.Hosts, err = parseHosts(parts[3], port); err != nil {
		return Endpoint{}, err
	}
	if e.Options, err = url.ParseQuery(parsed.RawQuery); err != nil {
		return Endpoint{}, errMalformed
	}
	return e, checkOptions(e.Options, slices.Concat(options, tlsOptions))
}

func parseHosts(list string, defaultPort int) ([]string, error) {
	var hosts []string
	for host := range strings.SplitSeq(list, ",") {
		parts := hostParts.FindStringSubmatch(host)
		if parts == nil {
			return nil, errMalformed
		}
		port := parts[3]
		if port == "" {
			port = strconv.Itoa(defaultPort)
		} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, errors.New("a port must be from 1 to 65535")
		}
		hosts = append(hosts, net.JoinHostPort(parts[1]+parts[2], port))
	}
	return hosts, nil
}

func checkOptions(options url.Values, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown URL option %q; the options are %s", name, strings.Join(known, ", "))
		}
		if len(options[name]) > 1 || options.Get(name) == "" {
			return fmt.Errorf("URL option %q needs exactly one value", name)
		}
	}
	return nil
}

var (
	schemePrefix = regexp.MustCompile(`^\s*[a-zA-Z][\w+.-]*://`)
	secretOption = regexp.MustCompile(`(?is)([?&;][\w-]*(?:pass|pwd|secret|token)[\w-]*=).*`)
	plainHosts   = regexp.MustCompile(`^(?:(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?(?:,|$))*$`)
)

// Redact masks whatever may be a password in an address, well-formed or not.
func Redact(address string) string {
	const mask = "xxxxx"
	scheme := schemePrefix.FindString(address)
	rest := address[len(scheme):]
	user, _, hasColon := strings.Cut(rest, ":")
	hosts := rest[:strings.IndexAny(rest+"/", "/?")]
	switch at := strings.LastIndex(rest, "@"); {
	case !hasColon:
	case at > len(user) && !secretOption.MatchString(rest[:at]):
		rest = user + ":" + mask + rest[at:]
	case at > len(user), scheme != "" && !plainHosts.MatchString(hosts[strings.LastIndex(hosts, "@")+1:]):
		// The password has no clear end. Without "@host", it looks like a strange port.
		rest = user + ":" + mask
	}
	return scheme + secretOption.ReplaceAllString(rest, "${1}"+mask)
}

// IsUnreachable reports whether err is a failure to connect at all, as opposed to one of the talk that follows.
func IsUnreachable(err error) bool {
	failure, is := errors.AsType[*net.OpError](err)
	return is && failure.Op == "dial"
}
