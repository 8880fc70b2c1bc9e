// Package webapi is Runnel's HTTP API, and serves its web interface. Handlers
// are thin calls to the packages that the toolbelt calls; openapi.json is made from their types.
//
// A request passes guard.go, which checks its token, and then route.go, which checks its role.
// Each subject has a file with its routes, types and handlers, and problem.go turns an error into a
// reply. A script from a caller passes admit.go and code.go, and a path roots.go.
//
// It guarantees that:
//
//  1. Only the interface's files, the OpenAPI document, health and login answer
//     without a token. Any other request gets 401 before it is looked at.
//  2. A script started here reads and writes only what Options.Confinement
//     allows, on whichever daemon it runs.
//  3. Only an admin can make the daemons run code that is not in a file under the roots.
//  4. A table's values travel as text, so no client rounds them.
//  5. No reply and no log holds a credential.
package webapi

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"
	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/schedule"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/runnel-etl/runnel/webapi/token"
	"golang.org/x/sync/semaphore"
)

const (
	// shutdownGrace is how long requests in hand may take once the server is told to stop.
	shutdownGrace = 10 * time.Second
	// mostScans is how many profiles, diffs, previews, inferences and tests are worked out at once. Each can use every core.
	mostScans       = 2
	cachedGraphs    = 64
	cachedTimelines = 16
)

// Options is what a Server stands on.
type Options struct {
	Engine    *run.Engine
	Tokens    token.Keeper
	Schedules *schedule.Keeper
	Queries   *query.Service
	Registry  *node.Registry
	Files     *location.Files
	// Confinement binds every script. Relative paths are taken from its first root.
	Confinement location.Confinement
	// Sizing is that of new runs.
	Sizing table.Sizing
	// UI holds index.html and what it loads.
	UI fs.FS
	// PublicURLs are the origins, such as https://etl.example.com, under which people
	// reach the server. IP addresses and localhost need no entry.
	PublicURLs []string
	// AllowedOrigins are the other sites whose pages may call the API with a token, or "*".
	AllowedOrigins []string
	Version        string
	Log            zerolog.Logger
}

// Server answers HTTP requests.
type Server struct {
	options Options
	engine  *run.Engine
	// files is confined.
	files *location.Files

	mux        *http.ServeMux
	api        huma.API
	origins    *origins
	overviewer *run.Overviewer
	graphs     *lru.Cache[string, *Graph]
	timelines  *lru.Cache[string, *sync.Map]
	scans      *semaphore.Weighted
	tokenCache *otter.Cache[credentials, *token.Token]
	// saving makes comparing a script's version and replacing its file one step.
	saving sync.Mutex
	// closing ends when event streams should, since they would hold up a shutdown for ever.
	closing    context.Context
	endStreams context.CancelFunc
}

// New returns a server. It makes no call to the store.
func New(options Options) (*Server, error) {
	origins, err := newOrigins(options.PublicURLs, options.AllowedOrigins)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, engine: options.Engine, files: options.Files.Confined(&options.Confinement),
		mux: http.NewServeMux(), origins: origins, scans: semaphore.NewWeighted(mostScans),
		overviewer: options.Engine.NewOverviewer(), tokenCache: newTokenCache(),
	}
	s.graphs, _ = lru.New[string, *Graph](cachedGraphs) // It refuses only a size below 1.
	s.timelines, _ = lru.New[string, *sync.Map](cachedTimelines)
	s.closing, s.endStreams = context.WithCancel(context.Background())
	s.api = newAPI(s.mux)
	s.sessionRoutes()
	s.overviewRoutes()
	s.keyspaceRoutes()
	s.runRoutes()
	s.batchRoutes()
	s.gateRoutes()
	s.rerunRoutes()
	s.tableRoutes()
	s.scriptRoutes()
	s.authoringRoutes()
	s.caseRoutes()
	s.designerRoutes()
	s.scheduleRoutes()
	s.appendRoutes()
	s.datasetRoutes()
	s.upkeepRoutes()
	s.archiveRoutes()
	s.tokenRoutes()
	s.queryRoutes()
	s.capillariesRoutes()
	return s, s.serveDocument()
}

// Serve answers requests until ctx ends, and then lets those in hand finish. It speaks TLS unless secure is nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener, secure *tls.Config) error {
	server := &http.Server{
		Handler: s, TLSConfig: secure, MaxHeaderBytes: 64 << 10, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: bodyTimeout, WriteTimeout: slowTimeout + time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: log.New(s.options.Log, "", 0),
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	defer s.endStreams()
	watching.Go(func() { s.options.Queries.Watch(s.closing) })
	failed := make(chan error, 1)
	go func() {
		if secure != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.endStreams()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// inTurn does something that reads whole tables, once few enough others do.
func inTurn[T any](ctx context.Context, s *Server, scan func() (T, error)) (result T, err error) {
	if err := s.scans.Acquire(ctx, 1); err != nil {
		return result, err
	}
	defer s.scans.Release(1)
	return scan()
}
