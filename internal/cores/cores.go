// Package cores says how many goroutines are worth keeping busy.
package cores

import (
	"os"
	"runtime"
	"sync/atomic"
)

// spares is how many of Go's processors to keep idle. A batch's sync makes two calls at once.
const spares = 2

// counted is GOMAXPROCS from before the spares were added, or 0.
var counted atomic.Int64

// Count returns the number of cores that the process may use.
func Count() int {
	if count := counted.Load(); count > 0 {
		return int(count)
	}
	return runtime.GOMAXPROCS(0)
}

// AddSpares gives Go's scheduler more processors than there are cores, unless GOMAXPROCS is set.
//
// With none idle, a goroutine that waits for the disk holds a core until the runtime notices, and one
// that only copies a megabyte loses its processor to another thread.
func AddSpares() {
	if count := runtime.GOMAXPROCS(0); os.Getenv("GOMAXPROCS") == "" && counted.CompareAndSwap(0, int64(count)) {
		runtime.GOMAXPROCS(count + spares)
	}
}
