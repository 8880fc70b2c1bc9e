package location

import (
	"errors"
	"fmt"
	"maps"
	"net"
	neturl "net/url"
	"slices"
	"strings"
)

// databasePorts has the schemes of databases. They hold no files, but their secrets and hosts follow the same rules.
var databasePorts = map[string]string{"postgres": "5432", "postgresql": "5432", "cassandra": "9042", "kafka": "9092"}

// harmlessOptions are those of a database's URL that name no other host and no file.
var harmlessOptions = []string{"sslmode", "connect_timeout", "password", "tls", "datacenter", "sasl"}

// ParseDatabase checks the URL of a database, and gives it a port if it has none. Its error holds no secret.
func ParseDatabase(url string) (*neturl.URL, error) {
	at, err := parseAny(url)
	if err != nil && isDatabase(url) {
		return nil, err
	}
	parsed, malformed := neturl.Parse(at.String())
	if err != nil || malformed != nil || !isDatabase(url) || strings.ContainsAny(at.path+at.query, "@#") ||
		parsed.Hostname() == "" || strings.ContainsAny(parsed.Host, ",%") {
		return nil, errors.New("a database's URL is SCHEME://[USER[:PASSWORD]@]HOST[:PORT]/NAME, with one host; percent-encode punctuation in a password")
	}
	if parsed.Port() == "" {
		parsed.Host = net.JoinHostPort(parsed.Hostname(), databasePorts[parsed.Scheme])
	}
	return parsed, nil
}

func isDatabase(url string) bool {
	scheme, _, found := strings.Cut(url, "://")
	return found && databasePorts[strings.ToLower(scheme)] != ""
}

// Database returns the URL at which to connect to a database, with the secrets that
// Conceal took out. If confined is true, a client must go to no other host.
func (f *Files) Database(url string) (_ *neturl.URL, confined bool, err error) {
	if f.drivers[schemeHTTP] == nil {
		return nil, false, fmt.Errorf("%s: no database can be reached here", Redact(url))
	}
	if err := f.allowsDatabase(url); err != nil {
		return nil, false, err
	}
	at, err := parseAny(url)
	if err == nil {
		at, err = f.secrets.restore(at)
	}
	if err != nil {
		return nil, false, err
	}
	restored, err := ParseDatabase(at.String())
	return restored, f.limits != nil, err
}

// AllowedHosts returns the hosts that a confined view may reach. Connections may be shared only by views that agree on them.
func (f *Files) AllowedHosts() []string {
	if f.limits == nil {
		return nil
	}
	return f.limits.Hosts
}

// allowsDatabase wants the port spelled out in Hosts, so that allowing a web server does not allow a database beside it.
func (f *Files) allowsDatabase(url string) error {
	server, err := ParseDatabase(url)
	if err != nil || f.limits == nil {
		return err
	}
	options, err := neturl.ParseQuery(server.RawQuery)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(options)), func(name string) bool { return !slices.Contains(harmlessOptions, name) }) {
		return fmt.Errorf("%s: %w: a database's URL may have only the options %s", Redact(url), ErrConfined, strings.Join(harmlessOptions, ", "))
	}
	if err := f.limits.checkHost(server); err != nil {
		return fmt.Errorf("%s: %w", Redact(url), err)
	}
	return nil
}
