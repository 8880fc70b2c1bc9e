package toolbelt

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/runnel-etl/runnel/daemon"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/ui"
	"github.com/runnel-etl/runnel/webapi"
	"github.com/runnel-etl/runnel/webapi/token"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"
)

// firstTokenName is that of the token which a server makes when the store has none.
const firstTokenName = "admin"

// webSettings are those of serve. They are among the common settings so that the environment and the config file can give them.
type webSettings struct {
	listen, certificate, key          string
	plainHTTP, noFirstToken           bool
	roots, hosts, publicURLs, origins []string
	queryCache                        byteSize
	// names are those of their flags.
	names []string
}

func (s *webSettings) declare(common *pflag.FlagSet) {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.StringVar(&s.listen, "listen", "127.0.0.1:6543", "the `HOST:PORT` to listen on; beyond loopback it needs TLS or --plain-http")
	flags.StringSliceVar(&s.roots, "root", nil, "a `FOLDER` that scripts may read and write; by default the working directory")
	flags.StringSliceVar(&s.hosts, "allow-host", nil, "a `HOST`, HOST:PORT or s3://BUCKET that scripts may reach; by default none")
	flags.StringVar(&s.certificate, "tls-cert", "", "a PEM `FILE` with the server's certificate chain")
	flags.StringVar(&s.key, "tls-key", "", "a PEM `FILE` with its key")
	flags.BoolVar(&s.plainHTTP, "plain-http", false, "listen beyond loopback without TLS, as behind a proxy or in a container")
	flags.StringSliceVar(&s.publicURLs, "public-url", nil, "a `URL` under which people reach the server, if it has a host name")
	flags.StringSliceVar(&s.origins, "allow-origin", nil, "the `ORIGIN` of another site whose pages may call the API with a token, or *")
	flags.BoolVar(&s.noFirstToken, "no-first-token", !term.IsTerminal(int(os.Stdout.Fd())),
		"do not create and print a token if there is none; on unless output is a terminal, since a log must not get one")
	s.queryCache = query.DefaultCacheBytes
	flags.Var(&s.queryCache, "query-cache", "the `SIZE` of the memory for the rows that published queries read")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden, s.names = true, append(s.names, flag.Name) })
	common.AddFlagSet(flags)
}

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web interface and its API",
		Long: `Serve the web interface and its API, which /openapi.json describes. With the
in-process queue, this process is a daemon too.

The first start on a terminal prints a login link. Scripts started here reach only
the folders of --root and the hosts of --allow-host.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command.Context()) },
	}
	return showingInHelp(command, append(a.settings.web.names, "gc-after")...)
}

func (a *app) serve(ctx context.Context) error {
	interrupts := watchInterrupts(ctx)
	defer interrupts.stop()
	listener, secure, err := a.settings.web.open()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if err := a.serveMetrics(); err != nil {
		return err
	}
	server, queries, err := a.newServer(interrupts.first)
	if err != nil {
		return err
	}
	if err := a.greet(interrupts.first, a.settings.web.address(*listener.Addr().(*net.TCPAddr))); err != nil {
		return err
	}
	defer a.keepCollecting(interrupts.first)()
	parts, running := errgroup.WithContext(interrupts.first)
	parts.Go(func() error { return server.Serve(running, listener, secure) })
	go paceBeside(running, queries.CachedBytes)
	if a.settings.queue == "" {
		parts.Go(func() error {
			return daemon.Run(running, a.engine, a.daemonOptions(interrupts.second))
		})
	}
	return parts.Wait()
}

func (a *app) newServer(ctx context.Context) (*webapi.Server, *query.Service, error) {
	web := &a.settings.web
	confinement, err := a.settings.confinement()
	if err != nil {
		return nil, nil, usageError{err}
	}
	if err := a.connect(ctx, creating); err != nil {
		return nil, nil, err
	}
	queries := a.queries()
	server, err := webapi.New(webapi.Options{
		Engine: a.engine, Tokens: a.tokens(), Queries: queries, Schedules: a.schedules(), Registry: a.registry, Files: a.files, Confinement: confinement, Sizing: a.settings.sizing(),
		UI: ui.Files(), PublicURLs: web.publicURLs, AllowedOrigins: web.origins, Version: version(), Log: a.log,
	})
	if err != nil {
		return nil, nil, usageError{err}
	}
	return server, queries, nil
}

// open returns a listener and, if it is to speak TLS, how.
func (s *webSettings) open() (_ net.Listener, secure *tls.Config, err error) {
	if (s.certificate == "") != (s.key == "") {
		return nil, nil, usagef("--tls-cert and --tls-key go together")
	}
	if s.certificate != "" {
		pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
		if err != nil {
			return nil, nil, usagef("load the TLS certificate and key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	address, err := s.listenAddress()
	if err != nil {
		return nil, nil, err
	}
	if !address.IP.IsLoopback() && secure == nil && !s.plainHTTP {
		return nil, nil, usagef("on %s, tokens and data would cross the network unencrypted: give --tls-cert and --tls-key, or else --plain-http", s.listen)
	}
	listener, err := net.Listen("tcp", address.String())
	return listener, secure, err
}

func (s *webSettings) listenAddress() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", s.listen)
	if err != nil {
		return nil, usagef("--listen takes HOST:PORT: %w", err)
	}
	return address, nil
}

// address returns where a browser finds a server that listens at some address.
func (s *webSettings) address(at net.TCPAddr) string {
	if len(s.publicURLs) > 0 {
		return strings.TrimSuffix(s.publicURLs[0], "/")
	}
	if at.IP == nil || at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	if s.certificate != "" {
		return "https://" + at.String()
	}
	return "http://" + at.String()
}

func loginLink(address, secret string) string { return address + "/#token=" + secret }

// greet says where the server is and, at its first start, how to get in. The link goes to no log.
func (a *app) greet(ctx context.Context, address string) error {
	tokens, err := a.tokens().List(ctx)
	if err != nil {
		return err
	}
	if len(tokens) > 0 || a.settings.web.noFirstToken {
		_, err = fmt.Fprintf(a.stdout, "Serving at %s\nFor a token to log in with: runnel token create NAME --role admin --link\n", address)
		return err
	}
	_, secret, err := a.tokens().Create(ctx, firstTokenName, token.Admin, a.actor(""))
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "Serving at %s\nLog in with this link, which holds an admin token and is shown only once:\n\n  %s\n\n", address, loginLink(address, secret))
	}
	return err
}

// confinement returns what the scripts of the web API may reach.
func (s *settings) confinement() (location.Confinement, error) {
	limits := location.Confinement{Excluded: s.privateFiles(), Hosts: s.web.hosts}
	roots := s.web.roots
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, name := range roots {
		root, err := filepath.Abs(name)
		if folder, missing := os.Stat(root); errors.Join(err, missing) != nil || !folder.IsDir() {
			return limits, fmt.Errorf("--root: %s is not a folder", name)
		}
		if len(s.web.roots) == 0 && root == filepath.Dir(root) {
			return limits, errors.New("the working directory is the whole disk; name the folders that scripts may use with --root")
		}
		limits.Roots = append(limits.Roots, root)
	}
	return limits, limits.CheckHosts()
}

// privateFiles returns the files and folders that hold this process's data and secrets.
func (s *settings) privateFiles() (paths []string) {
	names := []string{s.store, s.config, s.logFile, s.web.key, defaultConfig, "capitoolbelt.json", "capidaemon.json", "capiwebapi.json"}
	for _, backEnd := range []string{s.store, s.queue} {
		_, settings, _ := strings.Cut(backEnd, "?")
		options, _ := url.ParseQuery(settings) // The back end says what is wrong with its URL.
		names = append(names, options["key_file"]...)
	}
	for _, key := range s.locations.PrivateKeys {
		names = append(names, key)
	}
	for _, name := range names {
		if path, err := filepath.Abs(name); err == nil && location.IsLocal(name) {
			paths = append(paths, path)
		}
	}
	return paths
}
