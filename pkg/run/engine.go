package run

import (
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/queue"
	"github.com/runnel-etl/runnel/pkg/store"
	"github.com/runnel-etl/runnel/pkg/table"
	"golang.org/x/sync/errgroup"
)

// cachedRuns bounds the runs whose decisions and program a process remembers.
const cachedRuns = 64

// cachedSeries bounds the keyspaces and destinations whose newest position it remembers.
const cachedSeries = 4096

// Options is what an Engine stands on.
type Options struct {
	// Store is best wrapped in store.Retrying. Otherwise an outage fails the call that meets it.
	Store    store.Store
	Queue    queue.Queue
	Files    *location.Files
	Registry *node.Registry
	Log      zerolog.Logger
	// SharedQueue says that other processes receive from Queue. One daemon then
	// reconciles each run, and daemons must prove that they see its local output folders.
	SharedQueue bool
	// LocalStore says that Store keeps its blobs in files of this machine. It affects only speed.
	LocalStore bool

	// Serial and NewID make a simulation repeatable. Serial keeps each operation
	// on its caller's goroutine. NewID returns unique ids of 4 to 32 digits and lower-case letters.
	Serial bool
	NewID  func() string
}

// Engine performs the operations on runs. It is safe for concurrent use, and needs no closing.
type Engine struct {
	options Options
	store   store.Store
	files   *location.Files
	log     zerolog.Logger

	views    *lru.Cache[string, *view]
	datasets *dataset.Catalog
	// lasts holds where each series was last seen to end. It only guides a search.
	lasts *lru.Cache[series, int]
	// searches holds the last for each node that was sought in other runs.
	searches *lru.Cache[string, search]
	peers    peers

	mutex   sync.Mutex
	running map[string]*execution
	changed chan struct{}
	// unlisted holds the runs that relist has yet to list.
	unlisted []*header
}

// New returns an engine. It makes no call to the store or the queue.
func New(options Options) *Engine {
	if options.NewID == nil {
		options.NewID = func() string { return strings.ToLower(rand.Text()) }
	}
	views, _ := lru.New[string, *view](cachedRuns) // It refuses only a size below 1.
	lasts, _ := lru.New[series, int](cachedSeries)
	searches, _ := lru.New[string, search](cachedSeries)
	datasets := dataset.New(options.Store)
	datasets.NewID = options.NewID
	return &Engine{
		options: options, store: options.Store, files: options.Files, log: options.Log,
		views: views, lasts: lasts, searches: searches, datasets: datasets, running: map[string]*execution{}, changed: make(chan struct{}),
	}
}

func (e *Engine) storage(sizing table.Sizing) table.Storage {
	return table.Storage{Blobs: e.store, Sizing: sizing, Serial: e.options.Serial}
}

// sideBySide visits every item, several at once, and returns the first error.
func sideBySide[T any](e *Engine, items []T, visit func(T) error) (err error) {
	if len(items) == 1 || e.options.Serial {
		for _, item := range items {
			err = cmp.Or(err, visit(item))
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return visit(item) })
	}
	return group.Wait()
}

func now() time.Time { return time.Now().UTC() }
