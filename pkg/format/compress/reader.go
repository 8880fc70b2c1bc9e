package compress

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MaxWindowBytes is the most history that a zstd frame may need. It is the limit of zstd's own command.
const MaxWindowBytes = 128 << 20

const (
	blockBytes  = 1 << 20
	blocksAhead = 3
)

// ErrDamaged means that a stream does not decompress to its end.
var ErrDamaged = errors.New("the compressed data is cut short or damaged")

var (
	blocks  = sync.Pool{New: func() any { return new([blockBytes]byte) }}
	buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, blockBytes) }}
)

// block is some decompressed bytes, and what came after them.
type block struct {
	memory *[blockBytes]byte
	text   []byte
	err    error
}

// reader hands out the blocks that a goroutine decompresses ahead of it.
type reader struct {
	ready   chan block
	stop    chan struct{}
	current block
}

// NewReader returns the content of a stream, which may be several streams joined. Once it is closed, in is no longer read.
func NewReader(codec Codec, in io.Reader) io.ReadCloser {
	r := &reader{ready: make(chan block, blocksAhead), stop: make(chan struct{})}
	go func() {
		defer close(r.ready)
		source := &watched{Reader: in}
		err := r.decompress(codec, source)
		switch {
		case source.failure != nil:
			err = source.failure
		// The second is for a frame whose window is all its content.
		case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
			err = fmt.Errorf("the zstd window is over the limit of %d MiB; compress the file without --long", MaxWindowBytes>>20)
		case err != nil:
			// Only the text is kept, lest an io.EOF pass for the end or for a dropped connection.
			err = fmt.Errorf("%w, or is not %s: %s", ErrDamaged, codec, err.Error())
		default:
			err = io.EOF
		}
		r.ready <- block{err: err}
	}()
	return r
}

func (r *reader) decompress(codec Codec, in io.Reader) error {
	buffered := buffers.Get().(*bufio.Reader)
	buffered.Reset(in)
	defer func() {
		buffered.Reset(nil)
		buffers.Put(buffered)
	}()
	content, err := open(codec, buffered)
	if err != nil {
		return err
	}
	defer content.Close()
	for err == nil {
		memory, length := blocks.Get().(*[blockBytes]byte), 0
		for count := 0; err == nil && length < blockBytes; length += count {
			count, err = content.Read(memory[length:])
		}
		select {
		case <-r.stop:
			return nil
		default:
			r.ready <- block{memory: memory, text: memory[:length]}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func open(codec Codec, in *bufio.Reader) (io.ReadCloser, error) {
	if _, err := in.Peek(1); err != nil {
		return nil, errors.New("the file is empty")
	}
	switch codec {
	case Gzip:
		return gzip.NewReader(in)
	case Deflate:
		return flate.NewReader(in), nil
	}
	decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(MaxWindowBytes))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func (r *reader) Read(into []byte) (int, error) {
	for len(r.current.text) == 0 {
		if r.current.err != nil {
			return 0, r.current.err
		}
		if r.current.memory != nil {
			blocks.Put(r.current.memory)
		}
		r.current = <-r.ready
	}
	count := copy(into, r.current.text)
	r.current.text = r.current.text[count:]
	return count, nil
}

func (r *reader) Close() error {
	if !errors.Is(r.current.err, fs.ErrClosed) {
		close(r.stop)
	}
	for open := true; open; {
		_, open = <-r.ready
	}
	r.current = block{err: fs.ErrClosed}
	return nil
}

// watched keeps the failure of a source apart from what a decoder makes of it.
type watched struct {
	io.Reader
	failure error
}

func (w *watched) Read(into []byte) (int, error) {
	count, err := w.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return count, err
}
