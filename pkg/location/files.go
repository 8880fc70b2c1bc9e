package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var (
	errFolder   = errors.New("it is a folder, and a file is needed")
	errReadOnly = errors.New("http and https are read only; write to a local path, s3:// or sftp://")
)

// Options say how to reach remote files. The zero value suits most users.
type Options struct {
	// CAPath is a PEM file, or a folder of them, trusted beside the system's roots.
	CAPath string
	// PrivateKeys maps an SFTP user to a key file. Other users get the SSH
	// agent and the default keys in ~/.ssh.
	PrivateKeys map[string]string
	// KnownHosts lists the host keys of SFTP servers; by default ~/.ssh/known_hosts.
	KnownHosts string
	// S3Endpoint is the URL of an S3-compatible service. It overrides AWS_ENDPOINT_URL.
	S3Endpoint string
	// Credentials maps a host or a URL prefix to the secret that [Files.Conceal]
	// took out of such URLs in another process: the secret itself or, where a
	// URL holds several, "name=value&name=value". Errors call it the
	// "credentials" setting.
	Credentials map[string]string
	// Private lists this process's own files and folders, which no confined view reaches.
	Private []string
}

// driver is one kind of storage. It reports a missing file as fs.ErrNotExist
// and marks the failures worth repeating as transient; Files does the repeating.
type driver interface {
	stat(ctx context.Context, at address) (Info, error)
	open(ctx context.Context, at address, version Info) (source, error)
	// list returns the entries of prefix's folder. It may leave out those
	// that do not start with prefix's name.
	list(ctx context.Context, prefix address) ([]entry, error)
	create(ctx context.Context, at address) (Writer, error)
	move(ctx context.Context, from, to address) error
	remove(ctx context.Context, at address) error
	close() error
}

// source is a driver's open file. Reads stay within the size of its version.
type source interface {
	io.ReaderAt
	io.Closer
	// verify returns ErrChanged if what was read may be of another version.
	verify() error
}

// entry is one name in a folder.
type entry struct {
	name   string
	folder bool
	link   bool
}

// Files opens files by URL. It is safe for concurrent use, and makes
// connections when they are first needed and then reuses them.
type Files struct {
	drivers map[string]driver
	secrets secrets
	retry   retrier
	hook    hook

	// limits is nil unless this is a confined view.
	limits       *Confinement
	private      []string
	confinedWebs *confinedWebs
}

// New returns a Files. It touches neither disk nor network.
func New(options Options) *Files {
	return newFiles(options, defaultPatience)
}

func newFiles(options Options, limits patience) *Files {
	web := &webDriver{caPath: options.CAPath, stall: limits.stall}
	return &Files{
		drivers: map[string]driver{
			schemeLocal: localDriver{wholeDisk{}},
			schemeHTTP:  web,
			schemeHTTPS: web,
			schemeS3:    &s3Driver{options: options, limits: limits, sizes: defaultS3Sizes},
			schemeSFTP:  &sftpDriver{options: options, limits: limits},
		},
		secrets: newSecrets(options.Credentials),
		retry:   limits.retry,
		private: options.Private, confinedWebs: &confinedWebs{drivers: map[string]*webDriver{}},
	}
}

// Close ends the connections and deletes temporary downloads.
func (f *Files) Close() error {
	var failures []error
	for _, driver := range f.drivers {
		failures = append(failures, driver.close())
	}
	if f.confinedWebs != nil {
		failures = append(failures, f.confinedWebs.close())
	}
	return errors.Join(failures...)
}

// call is the one way to a driver: it restores the URL's secrets, repeats
// transient failures, and names the file in the error.
func call[T any](ctx context.Context, f *Files, operation, url string, do func(driver, address) (T, error)) (result T, err error) {
	at, err := f.locate(url)
	if err != nil {
		return result, err
	}
	if err = f.limits.admit(operation, at); err == nil {
		err = f.hook.before(operation, url)
	}
	if err == nil {
		err = f.retry.do(ctx, func() (err error) {
			result, err = do(f.drivers[at.scheme], at)
			return err
		})
	}
	return result, describe(operation, url, err)
}

func (f *Files) locate(url string) (address, error) {
	at, err := parse(url)
	if err != nil || at.scheme == schemeLocal {
		return at, err
	}
	if f.drivers[at.scheme] == nil {
		return at, fmt.Errorf("%s: only local paths can be opened here", Redact(url))
	}
	return f.secrets.restore(at)
}

// Stat returns the current version of a file. The error for a missing file wraps fs.ErrNotExist.
func (f *Files) Stat(ctx context.Context, url string) (Info, error) {
	return call(ctx, f, "stat", url, func(d driver, at address) (Info, error) { return d.stat(ctx, at) })
}

// Open reads the version of a file that Stat returned, for as long as ctx
// lasts. If the file is not that version, or stops being it, then Open, a read
// or Close returns ErrChanged: trust what was read only after Close.
func (f *Files) Open(ctx context.Context, url string, version Info) (Reader, error) {
	reader, err := call(ctx, f, "open", url, func(d driver, at address) (source, error) { return d.open(ctx, at, version) })
	if err != nil {
		return nil, describeMissing(err)
	}
	return &versionReader{ctx: ctx, files: f, url: url, size: version.Size, source: reader}, nil
}

// ReadAll returns a whole file, and refuses one of more than limit bytes.
func (f *Files) ReadAll(ctx context.Context, url string, limit int64) ([]byte, error) {
	info, err := call(ctx, f, "stat", url, func(d driver, at address) (Info, error) {
		if web, ok := d.(*webDriver); ok {
			return web.statUpTo(ctx, at, min(limit, noLimit))
		}
		return d.stat(ctx, at)
	})
	if err != nil {
		return nil, err
	}
	if info.Size > limit {
		return nil, describe("read", url, tooLarge(limit))
	}
	reader, err := f.Open(ctx, url, info)
	if err != nil {
		return nil, err
	}
	content := make([]byte, info.Size)
	_, err = io.ReadFull(io.NewSectionReader(reader, 0, info.Size), content)
	if closeErr := reader.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return nil, err
	}
	return content, nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the file is larger than the limit of %d bytes", limit)
}

// Create starts a file, and its folders, for as long as ctx lasts. To replace
// a file atomically, create its [Staging] name and then [Files.Move] that.
func (f *Files) Create(ctx context.Context, url string) (Writer, error) {
	if err := Writable(url); err != nil {
		return nil, err
	}
	if f.guardsJSON(url) { // Only a staged file can be looked at before it counts.
		return nil, describe("create", url, errNotList)
	}
	writer, err := call(ctx, f, "create", url, func(d driver, at address) (Writer, error) { return d.create(ctx, at) })
	if err != nil {
		return nil, err
	}
	return &wholeWriter{ctx: ctx, hook: f.hook, url: url, writer: writer}, nil
}

// Move atomically replaces destination with staged, which it consumes: a
// second call fails with fs.ErrNotExist and leaves destination alone.
func (f *Files) Move(ctx context.Context, staged, destination string) error {
	if err := Writable(destination); err != nil {
		return err
	}
	from, err := f.locate(staged)
	if err != nil {
		return err
	}
	if err := f.admitMove(ctx, staged, destination); err != nil {
		return err
	}
	_, err = call(ctx, f, "move", destination, func(d driver, to address) (struct{}, error) {
		if from.scheme != to.scheme || from.authority != to.authority {
			return struct{}{}, fmt.Errorf("%s is on another server", Redact(staged))
		}
		return struct{}{}, d.move(ctx, from, to)
	})
	return err
}

// Remove deletes a file, if it exists.
func (f *Files) Remove(ctx context.Context, url string) error {
	if err := f.admitReplacing(ctx, url); err != nil {
		return err
	}
	_, err := call(ctx, f, "remove", url, func(d driver, at address) (struct{}, error) { return struct{}{}, d.remove(ctx, at) })
	if isAbsent(err) {
		return nil
	}
	return err
}

// list returns the entries of prefix's folder that start with prefix's name.
// An absent folder has none.
func (f *Files) list(ctx context.Context, prefix address) ([]entry, error) {
	if prefix.path == "" {
		prefix.path = "./"
	}
	entries, err := call(ctx, f, "list", prefix.String(), func(d driver, at address) ([]entry, error) { return d.list(ctx, at) })
	if isAbsent(err) {
		return nil, nil
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.name, prefix.name()) }), err
}
