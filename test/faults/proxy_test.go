//go:build unix

package faults

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

// The parts of version 4 of Cassandra's protocol that the proxy knows.
const (
	headerBytes   = 9
	flagWarnings  = 0x08
	opcodeResult  = 0x08
	opcodePrepare = 0x09
	opcodeExecute = 0x0a
)

// frame is a request or a reply, with its header.
type frame []byte

func readFrame(from io.Reader) (frame, error) {
	header := make(frame, headerBytes)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	whole := slices.Concat(header, make(frame, binary.BigEndian.Uint32(header[5:])))
	_, err := io.ReadFull(from, whole.body())
	return whole, err
}

func (f frame) stream() uint16 { return binary.BigEndian.Uint16(f[2:]) }
func (f frame) opcode() byte   { return f[4] }
func (f frame) body() []byte   { return f[headerBytes:] }

// result returns a reply's body without the warnings that may lead it.
func (f frame) result() []byte {
	if f[1]&flagWarnings == 0 {
		return f.body()
	}
	rest := f.body()[2:]
	for range binary.BigEndian.Uint16(f.body()) {
		_, rest = shortBytes(rest)
	}
	return rest
}

// shortBytes splits off a value that follows its 16-bit length.
func shortBytes(data []byte) (value string, rest []byte) {
	end := 2 + int(binary.BigEndian.Uint16(data))
	return string(data[2:end]), data[end:]
}

// request is a frame on its way to the server.
type request struct {
	frame
	via *proxy
	// statement and values are those of a prepared statement that is being executed.
	statement string
	values    [][]byte
	// paged is set if the blob is no chunk of a table, but the body of a large record.
	paged bool
}

func (r *request) movesChunk() bool { return r.readsChunk() || r.writesChunk() }
func (r *request) readsChunk() bool {
	return !r.paged && strings.HasPrefix(r.statement, "SELECT data ")
}
func (r *request) writesChunk() bool { return !r.paged && strings.Contains(r.statement, "_chunks (") }

// chunk returns the table and the key of the chunk that the request moves.
func (r *request) chunk() (table string, key []any) {
	for word := range strings.FieldsSeq(r.statement) {
		if strings.HasSuffix(word, "_chunks") {
			table = word
		}
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(r.values[i])) }
	return table, []any{string(r.values[0]), number(1), number(2)}
}

// chunkKey is the condition that takes the key from request.chunk.
const chunkKey = " WHERE bundle = ? AND bucket = ? AND position = ?"

// watcher sees a proxy's traffic, from many goroutines at once.
type watcher interface {
	// admit may hold a request up, and reports whether it goes on to the server.
	admit(*request) bool
	answered(*request, frame)
}

// proxy stands between one process and Cassandra.
type proxy struct {
	// store is the URL that leads through the proxy.
	store   string
	watcher watcher
	// statements holds the text of each prepared statement, by its id.
	statements sync.Map

	mutex   sync.Mutex
	isCut   bool
	sockets []net.Conn
}

func startProxy(t *testing.T, store string, w watcher) *proxy {
	address, err := url.Parse(store)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := address.Host
	address.Host = listener.Addr().String()
	p := &proxy{store: address.String(), watcher: w}
	t.Cleanup(func() {
		_ = listener.Close()
		p.cut(true)
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.join(client, server)
		}
	}()
	return p
}

// cut closes every connection and refuses new ones, or stops refusing.
func (p *proxy) cut(isCut bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
	p.isCut, p.sockets = isCut, nil
}

func (p *proxy) join(client net.Conn, address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.isCut {
		if server, err := net.Dial("tcp", address); err == nil {
			p.sockets = append(p.sockets, client, server)
			pending := new(sync.Map)
			go p.forwardRequests(client, server, pending)
			go p.forwardReplies(server, client, pending)
			return
		}
	}
	_ = client.Close()
}

// forwardRequests lets requests overtake each other. One that is held still
// reaches the server after its client has died, as on a real network.
func (p *proxy) forwardRequests(client, server net.Conn, pending *sync.Map) {
	var forwarding sync.WaitGroup
	for f, err := readFrame(client); err == nil; f, err = readFrame(client) {
		r := p.parse(f)
		pending.Store(f.stream(), r)
		forwarding.Go(func() {
			if p.watcher.admit(r) {
				_, _ = server.Write(r.frame) // The other direction notices a failure.
			}
		})
	}
	forwarding.Wait()
	_ = server.Close()
}

func (p *proxy) forwardReplies(server, client net.Conn, pending *sync.Map) {
	defer client.Close()
	for reply, err := readFrame(server); err == nil; reply, err = readFrame(server) {
		if asked, found := pending.LoadAndDelete(reply.stream()); found && reply.opcode() == opcodeResult {
			r := asked.(*request)
			if r.opcode() == opcodePrepare {
				id, _ := shortBytes(reply.result()[4:])
				p.statements.Store(id, string(r.body()[4:]))
			}
			p.watcher.answered(r, reply)
		}
		_, _ = client.Write(reply)
	}
}

func (p *proxy) parse(f frame) *request {
	r := &request{frame: f, via: p}
	if f.opcode() != opcodeExecute {
		return r
	}
	id, rest := shortBytes(f.body())
	if statement, known := p.statements.Load(id); known {
		r.statement = statement.(string)
	}
	if !r.movesChunk() {
		return r
	}
	// The values follow the consistency, the flags and their count.
	count, rest := binary.BigEndian.Uint16(rest[3:]), rest[5:]
	for range count {
		end := 4 + binary.BigEndian.Uint32(rest)
		r.values, rest = append(r.values, rest[4:end]), rest[end:]
	}
	bundle, isFirst := string(r.values[0]), binary.BigEndian.Uint64(r.values[2]) == 0
	if r.writesChunk() && isFirst && bytes.HasPrefix(r.values[3], []byte(harness.Packed)) {
		pagedBundles.Store(bundle, true)
	}
	_, r.paged = pagedBundles.Load(bundle)
	return r
}

// pagedBundles holds the names, which are random, of the bundles that any proxy has seen begin as a record's body does.
var pagedBundles sync.Map
