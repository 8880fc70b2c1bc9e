package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"golang.org/x/sync/errgroup"
)

const (
	loadConnections = 8
	loadTime        = 2 * time.Second
	// A chunk of the index holds between these many rows. So cold calls never share one, and warming up misses none.
	warmStride, coldStride = 200, 10_000
)

// queryLoad calls a server. It speaks just enough HTTP, since a full client
// would take as much of the same cores as the server, and hide any difference.
type queryLoad struct {
	address, token string
	rows           int
}

// timings is how long each of some calls took, and all of them together.
type timings struct {
	calls []time.Duration
	wall  time.Duration
}

func (t timings) rate() float64 { return float64(len(t.calls)) / t.wall.Seconds() }

// percentile returns milliseconds.
func (t timings) percentile(percent int) float64 {
	slices.Sort(t.calls)
	return t.calls[len(t.calls)*percent/100].Seconds() * 1000
}

// cold asks, one call at a time and in no order, for rows that are each in a chunk not read before.
func (l queryLoad) cold(query string) (timings, error) {
	order := rand.New(rand.NewPCG(3, 4)).Perm((l.rows + coldStride - 1) / coldStride)
	calls, err := l.converse(query, func(call int) (int, bool) { return order[min(call, len(order)-1)] * coldStride, call < len(order) })
	return timings{calls: calls}, err
}

func (l queryLoad) warmUp(query string) error {
	_, err := l.converse(query, func(call int) (int, bool) { return call * warmStride, call*warmStride < l.rows })
	return err
}

// saturate keeps every connection busy with random keys or, for no query, with the empty handler.
func (l queryLoad) saturate(query string) (timings, error) {
	var group errgroup.Group
	each, start := make([][]time.Duration, loadConnections), time.Now()
	for i := range each {
		group.Go(func() (err error) {
			each[i], err = l.converse(query, func(int) (int, bool) { return rand.IntN(l.rows), time.Since(start) < loadTime })
			return err
		})
	}
	err := group.Wait()
	return timings{slices.Concat(each...), time.Since(start)}, err
}

// converse makes calls on one connection for as long as next gives ids, and checks each reply.
func (l queryLoad) converse(query string, next func(call int) (id int, more bool)) (calls []time.Duration, err error) {
	connection, err := net.Dial("tcp", l.address)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	replies, headers := bufio.NewReader(connection), " HTTP/1.1\r\nHost: "+l.address+"\r\nAuthorization: Bearer "+l.token+"\r\n\r\n"
	var request, body, expected []byte
	for id, more := next(0); more; id, more = next(len(calls)) {
		request, expected = append(request[:0], "GET /healthz"...), append(expected[:0], `"ok"`...)
		if query != "" {
			request = strconv.AppendInt(append(append(append(request[:0], "GET /q/"...), query...), "?id="...), int64(id), 10)
			expected = appendAccount(expected[:0], id)
		}
		request = append(request, headers...)
		start := time.Now()
		if _, err = connection.Write(request); err == nil {
			body, err = readBody(replies, body)
		}
		if calls = append(calls, time.Since(start)); err != nil {
			return nil, err
		}
		if !bytes.Contains(body, expected) {
			return nil, fmt.Errorf("the reply %s lacks %s", body, expected)
		}
	}
	return calls, nil
}

func appendAccount(text []byte, id int) []byte {
	owner, cents, branch := account(id)
	text = append(append(strconv.AppendInt(append(text, `[{"id":`...), int64(id), 10), `,"owner":"`...), owner...)
	text = append(column.AppendFixed(append(text, `","balance":`...), cents, 2), `,"branch":`...)
	return append(strconv.AppendInt(text, branch, 10), "}]"...)
}

func readBody(replies *bufio.Reader, into []byte) ([]byte, error) {
	for length := 0; ; {
		line, err := replies.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(value))) // A wrong length gives a wrong body.
		} else if len(line) == len("\r\n") {
			into = column.Resize(into, length)
			_, err = io.ReadFull(replies, into)
			return into, err
		}
	}
}
