package location

import (
	"fmt"
	"io"
	"slices"
	"sync"
)

const (
	// openStreams bounds the responses that one reader leaves open.
	openStreams = 16
	// A read that continues an earlier one asks for windowGrowth times as much
	// as that did. A lone read asks for just its bytes, which frees its connection.
	windowGrowth  = 8
	largestWindow = 64 << 20
)

// rangeReader turns ranged requests into an io.ReaderAt. It keeps a response
// open for as long as reads continue where the last one ended.
type rangeReader struct {
	size int64
	// fetch returns the bytes from start up to end of the right version.
	fetch func(start, end int64) (io.ReadCloser, error)
	check func() error

	mutex sync.Mutex
	idle  []*stream // least recently used first
}

// stream is a position in the file and, if body is set, a response that has reached it.
type stream struct {
	body                  io.ReadCloser
	position, end, window int64
}

func (s *stream) close() {
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}

func (r *rangeReader) ReadAt(buffer []byte, offset int64) (done int, err error) {
	current := r.take(offset)
	defer r.keep(current)
	for done < len(buffer) {
		rest := buffer[done:]
		if current.body == nil {
			current.window = max(int64(len(rest)), min(current.window*windowGrowth, largestWindow))
			current.end = min(current.position+current.window, r.size)
			if current.body, err = r.fetch(current.position, current.end); err != nil {
				return done, err
			}
		}
		count, err := io.ReadFull(current.body, rest[:min(int64(len(rest)), current.end-current.position)])
		done += count
		current.position += int64(count)
		if err != nil || current.position == current.end {
			current.close()
		}
		if err != nil {
			return done, transient(fmt.Errorf("the reply broke off at byte %d: %w", current.position, err))
		}
	}
	return done, nil
}

func (r *rangeReader) take(offset int64) *stream {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i, candidate := range slices.Backward(r.idle) {
		if candidate.position == offset {
			r.idle = slices.Delete(r.idle, i, i+1)
			return candidate
		}
	}
	return &stream{position: offset}
}

func (r *rangeReader) keep(used *stream) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.idle = append(r.idle, used); len(r.idle) > openStreams {
		r.idle[0].close()
		r.idle = slices.Delete(r.idle, 0, 1)
	}
}

func (r *rangeReader) verify() error { return r.check() }

func (r *rangeReader) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, open := range r.idle {
		open.close()
	}
	r.idle = nil
	return nil
}

func rangeHeader(start, end int64) string { return fmt.Sprintf("bytes=%d-%d", start, end-1) }

// parseContentRange returns a size of -1 unless the header gives both start and size.
func parseContentRange(header string) (start, size int64) {
	var last int64
	if _, err := fmt.Sscanf(header, "bytes %d-%d/%d", &start, &last, &size); err != nil {
		return 0, -1
	}
	return start, size
}

// checkRange makes sure that a reply holds the part that was asked for.
func checkRange(header string, start, size int64) error {
	gotStart, gotSize := parseContentRange(header)
	if gotSize < 0 || gotStart != start {
		return fmt.Errorf("asked for bytes from %d, the server sent the range %q", start, header)
	}
	if gotSize != size {
		return ErrChanged
	}
	return nil
}
