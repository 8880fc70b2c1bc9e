package location

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	neturl "net/url"
	"path"
	"slices"
	"strings"
	"sync"
)

// ErrConfined marks a file or a host that a Confinement does not allow.
var ErrConfined = errors.New("not allowed for a script that was started through the web API")

// dataSuffixes end the names that may be written. No such file passes for code, a script or settings: see guardsJSON.
var dataSuffixes = []string{".csv", ".tsv", ".psv", ".tab", ".txt", ".dat", ".parquet", ".pq", jsonSuffix, ".ndjson", ".jsonl", ".xlsx", ".gz", ".zst"}

var defaultPorts = map[string]string{schemeHTTP: "80", schemeHTTPS: "443", schemeSFTP: "22"}

// Confinement limits the files that can be reached. Within its limits, hidden
// files stay out of reach, and only files named as data can be written.
type Confinement struct {
	// Roots are absolute folders. A link counts as the file that it leads to.
	Roots []string `json:"roots"`
	// Excluded are files and folders that are out of reach even under a root.
	Excluded []string `json:"excluded,omitempty"`
	// Hosts has entries such as example.com, which allows the scheme's usual
	// port, example.com:8443 and s3://bucket. It binds redirects too.
	Hosts []string `json:"hosts,omitempty"`
}

// Confined returns a view of the same files that refuses, with ErrConfined, all
// that limits does not allow. It needs no closing. Nil limits nothing.
func (f *Files) Confined(limits *Confinement) *Files {
	if limits == nil {
		return f
	}
	view := *f
	view.limits = &Confinement{Roots: limits.Roots, Excluded: slices.Concat(limits.Excluded, f.private), Hosts: limits.Hosts}
	view.drivers = maps.Clone(f.drivers)
	view.drivers[schemeLocal] = localDriver{confinedDisk{view.limits}}
	if web, online := f.drivers[schemeHTTP].(*webDriver); online {
		web = f.confinedWebs.get(web, view.limits)
		view.drivers[schemeHTTP], view.drivers[schemeHTTPS] = web, web
	}
	return &view
}

// CheckHosts says what is wrong with an entry of Hosts.
func (c *Confinement) CheckHosts() error {
	for _, host := range c.Hosts {
		name := strings.TrimPrefix(host, "s3://")
		if parsed, err := neturl.Parse("//" + name); err != nil || name == "" || parsed.Host != name || strings.Contains(name, "*") {
			return fmt.Errorf("%q is not a HOST, a HOST:PORT or s3://BUCKET", Redact(host))
		}
	}
	return nil
}

// Allows says why a file, a pattern or a template is out of bounds as things
// stand. It serves to refuse early: every operation checks again.
func (f *Files) Allows(url string, writing bool) error {
	if isDatabase(url) {
		return f.allowsDatabase(url)
	}
	at, err := parse(url)
	switch {
	case err != nil || f.limits == nil:
		return err
	case at.scheme != schemeLocal:
		err = f.limits.checkRemote(at, writing)
	case writing:
		_, err = confinedDisk{f.limits}.findToReplace(at.String())
	default:
		_, err = confinedDisk{f.limits}.find(at.String())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", Redact(url), err)
	}
	return nil
}

// admit checks a remote operation. Local ones are checked by the disk that they use.
func (c *Confinement) admit(operation string, at address) error {
	if c == nil || at.scheme == schemeLocal {
		return nil
	}
	staging := stagingName.MatchString(at.name())
	return c.checkRemote(at, operation == "move" || (operation == "create" || operation == "remove") && !staging)
}

func (c *Confinement) checkRemote(at address, writing bool) error {
	if err := c.checkHost(at.server()); err != nil || !writing {
		return err
	}
	return checkDataName(at.name())
}

func (c *Confinement) checkHost(server *neturl.URL) error {
	port := cmp.Or(server.Port(), defaultPorts[server.Scheme])
	spellings := []string{net.JoinHostPort(server.Hostname(), port)}
	if server.Scheme == schemeS3 {
		spellings = []string{"s3://" + server.Host}
	} else if port == defaultPorts[server.Scheme] {
		spellings = append(spellings, strings.TrimSuffix(spellings[0], ":"+port))
	}
	for _, host := range c.Hosts {
		if slices.ContainsFunc(spellings, func(spelling string) bool { return strings.EqualFold(spelling, host) }) {
			return nil
		}
	}
	return fmt.Errorf("%w: the server has no --allow-host %s", ErrConfined, spellings[len(spellings)-1])
}

func checkDataName(name string) error {
	if strings.HasPrefix(name, ".") || !slices.Contains(dataSuffixes, strings.ToLower(path.Ext(name))) {
		return fmt.Errorf("%w: only data files can be written, whose names end in %s", ErrConfined, strings.Join(dataSuffixes, " "))
	}
	return nil
}

// confinedWebs has a driver for each list of hosts, so that no download made under one list is served under another.
type confinedWebs struct {
	mutex   sync.Mutex
	drivers map[string]*webDriver
}

func (w *confinedWebs) get(like *webDriver, limits *Confinement) *webDriver {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	key := strings.Join(limits.Hosts, " ")
	if w.drivers[key] == nil {
		w.drivers[key] = &webDriver{caPath: like.caPath, stall: like.stall, limits: limits}
	}
	return w.drivers[key]
}

func (w *confinedWebs) close() (err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, driver := range w.drivers {
		err = errors.Join(err, driver.close())
	}
	return err
}
