package rabbitmq

import (
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

type condition int

const (
	passing condition = iota
	cut               // connections are closed
	silent            // bytes vanish
)

// proxy stands between a client and the broker, and fails on cue.
type proxy struct {
	mutex     sync.Mutex
	condition condition
	sockets   []net.Conn
}

// startProxy points address at a new proxy.
func startProxy(t *testing.T, address *url.URL) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p, target := &proxy{}, address.Host
	address.Host = listener.Addr().String()
	t.Cleanup(func() {
		listener.Close()
		p.set(cut)
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.join(client, target)
		}
	}()
	return p
}

func (p *proxy) join(client net.Conn, target string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.condition != cut {
		if server, err := net.Dial("tcp", target); err == nil {
			p.sockets = append(p.sockets, client, server)
			go p.forward(client, server)
			go p.forward(server, client)
			return
		}
	}
	client.Close()
}

func (p *proxy) forward(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 4096)
	for count, err := from.Read(buffer); err == nil; count, err = from.Read(buffer) {
		p.mutex.Lock()
		if p.condition == passing {
			_, _ = to.Write(buffer[:count]) // The other direction notices a failure.
		}
		p.mutex.Unlock()
	}
}

// set changes the condition. Connections do not survive a cut, or the end of a silence.
func (p *proxy) set(next condition) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.condition = next
	if next != silent {
		for _, socket := range p.sockets {
			socket.Close()
		}
	}
}
