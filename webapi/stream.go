package webapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

const (
	// writeTimeout is how long a client may leave a stream or a download unread.
	writeTimeout = time.Minute
	// keepAlive is the longest silence on a stream, which a proxy might take for its end.
	keepAlive = 15 * time.Second
)

// patientWriter gives each write a deadline, so that a long reply needs none as a whole.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(data)
}

// watch registers a stream of server-sent events. Each holds the whole of what
// look returns, so a client that reconnects has missed nothing.
func watch[In, Out any](s *Server, r route, interval time.Duration, look func(context.Context, *In) (Out, error)) {
	r.summary += `. Each "message" event holds one whole value; a "problem" event holds a Problem, and ends the stream`
	r.content = map[string]*huma.MediaType{"text/event-stream": {Schema: schemaOf[Out](s)}}
	handle(s, r, func(ctx context.Context, input *In) (*huma.StreamResponse, error) {
		first, err := look(ctx, input)
		return &huma.StreamResponse{Body: func(exchange huma.Context) {
			_, reply := humago.Unwrap(exchange)
			ctx, cancel := context.WithCancel(exchange.Context())
			defer cancel()
			defer context.AfterFunc(s.closing, cancel)()
			events := newEventStream(reply)
			err := events.follow(ctx, first, interval, func(ctx context.Context) (any, error) { return look(ctx, input) })
			if err != nil && ctx.Err() == nil {
				_ = events.send("problem", s.explain(ctx, r.id, err))
			}
		}}, err
	})
}

type eventStream struct {
	reply http.ResponseWriter
	last  []byte
	sent  time.Time
}

func newEventStream(reply http.ResponseWriter) *eventStream {
	reply.Header().Set("Content-Type", "text/event-stream")
	reply.Header().Set("X-Accel-Buffering", "no")
	return &eventStream{reply: reply}
}

// follow sends a value and then every change, until ctx ends, the client goes, or look fails.
func (e *eventStream) follow(ctx context.Context, value any, interval time.Duration, look func(context.Context) (any, error)) (err error) {
	// Watching a very large run must not take the store from those who work on it.
	for cost := time.Duration(0); err == nil && e.send("message", value) == nil && pause(ctx, max(interval, 4*cost)); {
		began := time.Now()
		looking, cancel := context.WithTimeout(ctx, usualTimeout)
		value, err = look(looking)
		cancel()
		cost = time.Since(began)
	}
	return err
}

// send leaves out a value that is the same as the last.
func (e *eventStream) send(event string, value any) error {
	var data bytes.Buffer
	if err := writeJSON(&data, value); err != nil {
		return err
	}
	text := ":\n\n"
	if !bytes.Equal(data.Bytes(), e.last) {
		text = fmt.Sprintf("event: %s\ndata: %s\n\n", event, data.Bytes())
	} else if time.Since(e.sent) < keepAlive {
		return nil
	}
	e.last, e.sent = data.Bytes(), time.Now()
	if _, err := io.WriteString(patientWriter{e.reply}, text); err != nil {
		return err
	}
	return http.NewResponseController(e.reply).Flush()
}
