package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
)

var tlsOptions = []string{"ca_file", "cert_file", "key_file", "server_name"}

// TLS returns the settings that the URL's options ask for. The server is always
// verified. If TLS is not enabled it returns nil, and refuses any TLS option
// with the hint, lest a user believe that a plain connection is encrypted.
func (e Endpoint) TLS(enabled bool, hint string) (*tls.Config, error) {
	if !enabled {
		if i := slices.IndexFunc(tlsOptions, e.Options.Has); i >= 0 {
			return nil, fmt.Errorf("URL option %q needs TLS: %s", tlsOptions[i], hint)
		}
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: e.Options.Get("server_name")}
	if path := e.Options.Get("ca_file"); path != "" {
		authorities, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate", path)
		}
	}
	if e.Options.Has("cert_file") != e.Options.Has("key_file") {
		return nil, errors.New("URL options cert_file and key_file go together")
	}
	if e.Options.Has("cert_file") {
		certificate, err := tls.LoadX509KeyPair(e.Options.Get("cert_file"), e.Options.Get("key_file"))
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// IsTLSRefusal reports whether one side rejected the other's TLS, which waiting will not mend.
func IsTLSRefusal(err error) bool {
	var (
		unverified *tls.CertificateVerificationError
		notTLS     tls.RecordHeaderError
		operation  *net.OpError
	)
	// crypto/tls reports the peer's alerts as the operation "remote error".
	return errors.As(err, &unverified) || errors.As(err, &notTLS) || errors.As(err, &operation) && operation.Op == "remote error"
}
