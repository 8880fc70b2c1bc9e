package location

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	neturl "net/url"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// lazy holds a client that is made on first use. A failure is not remembered.
type lazy[T any] struct {
	mutex sync.Mutex
	value *T
}

func (l *lazy[T]) get(build func() (*T, error)) (*T, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.value == nil {
		value, err := build()
		if err != nil {
			return nil, err
		}
		l.value = value
	}
	return l.value, nil
}

// made returns the client, or nil if nobody has needed it.
func (l *lazy[T]) made() *T {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.value
}

// forget drops a broken client, unless it has been replaced already.
func (l *lazy[T]) forget(broken *T) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.value == broken {
		l.value = nil
	}
}

// dialer makes connections that fail when no byte moves for the stall time.
func dialer(stall time.Duration) func(ctx context.Context, network, server string) (net.Conn, error) {
	return func(ctx context.Context, network, server string) (net.Conn, error) {
		connection, err := (&net.Dialer{Timeout: stall}).DialContext(ctx, network, server)
		if err != nil {
			return nil, err
		}
		return watchedConnection{Conn: connection, stall: stall}, nil
	}
}

// watchedConnection extends both deadlines on either call, because a reply is
// awaited all through a long upload.
type watchedConnection struct {
	net.Conn
	stall time.Duration
}

func (c watchedConnection) Read(buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // Only a closed connection refuses, and Read says so.
	return c.Conn.Read(buffer)
}

func (c watchedConnection) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(data)
}

// newTransport trusts the certificates at caPath beside roots, or beside the system's if that is nil.
// It speaks HTTP/1.1, where a paused response holds up no other.
func newTransport(roots *x509.CertPool, caPath string, stall time.Duration) (*http.Transport, error) {
	roots, err := addRoots(roots, caPath)
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer(stall),
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		DisableCompression:  true,
		MaxIdleConnsPerHost: openStreams,
	}, err
}

func addRoots(roots *x509.CertPool, caPath string) (_ *x509.CertPool, err error) {
	if caPath == "" {
		return roots, nil
	}
	if roots == nil {
		if roots, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
	}
	names := []string{caPath}
	if entries, err := os.ReadDir(caPath); err == nil {
		names = nil
		for _, entry := range entries {
			names = append(names, filepath.Join(caPath, entry.Name()))
		}
	}
	found := false
	for _, name := range names {
		// A folder of certificates may hold other things too.
		content, _ := os.ReadFile(name)
		found = roots.AppendCertsFromPEM(content) || found
	}
	if !found {
		return nil, fmt.Errorf("the ca_path setting: no readable PEM certificate at %s", caPath)
	}
	return roots, nil
}

// classifyNetwork judges a request that got no reply.
func classifyNetwork(err error) error {
	if request, ok := errors.AsType[*neturl.Error](err); ok {
		err = request.Err // Its text repeats the URL, with secrets.
	}
	lookUp, isLookUp := errors.AsType[*net.DNSError](err)
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; to trust a private authority, name its certificate in the ca_path setting", err)
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)),
		errors.Is(err, http.ErrSchemeMismatch), errors.Is(err, errRedirect), isLookUp && lookUp.IsNotFound:
		return err
	}
	return transient(err)
}

// classifyStatus judges the status of an HTTP reply that reported cause.
func classifyStatus(status int, cause error) error {
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("%w (%w)", fs.ErrNotExist, cause)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w (%w)", fs.ErrPermission, cause)
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return transient(cause)
	}
	if status >= http.StatusInternalServerError && status != http.StatusNotImplemented {
		return transient(cause)
	}
	return cause
}
