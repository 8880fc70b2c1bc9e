package worker

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const (
	// mostLines and longestLine bound what one session may add to the log.
	mostLines   = 200
	longestLine = 2000
	// tailBytes is how much output is kept to explain a crash.
	tailBytes = 2000
	// replyMark is what the worker prints before each reply. Code that has redirected its output costs markPatience a batch.
	replyMark    = "\x1e"
	markPatience = 200 * time.Millisecond
)

// output takes what a worker prints, and logs it by lines. Its zero value logs nothing.
type output struct {
	mutex     sync.Mutex
	log       zerolog.Logger
	linesLeft int
	line      []byte
	tail      []byte
	used      bool
	// behind counts the replies whose mark has yet to come, and caughtUp closes when none is left.
	behind   int
	caughtUp chan struct{}
}

// sendTo starts a session. The log stays in use until the next one, as output may lag behind replies.
func (o *output) sendTo(log zerolog.Logger) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.endLine()
	// An interpreter may have warned, or said why it cannot start, before its first session.
	if o.used {
		o.tail = o.tail[:0]
	}
	o.log, o.linesLeft, o.used = log, mostLines, true
	o.logLines(o.tail)
}

// expectMark notes that a reply has come.
func (o *output) expectMark() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.behind++
}

// catchUp logs all that was printed before the replies so far, so that it reaches the attempt's record.
func (o *output) catchUp() {
	defer o.flush()
	o.mutex.Lock()
	caughtUp, behind := make(chan struct{}), o.behind
	o.caughtUp = caughtUp
	o.mutex.Unlock()
	if behind > 0 {
		select {
		case <-caughtUp:
		case <-time.After(markPatience):
		}
	}
}

func (o *output) Write(marked []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	data := bytes.ReplaceAll(marked, []byte(replyMark), nil)
	if o.behind -= len(marked) - len(data); o.behind <= 0 && o.caughtUp != nil {
		close(o.caughtUp)
		o.caughtUp = nil
	}
	o.tail = append(o.tail, data...)
	o.tail = append(o.tail[:0], o.tail[max(len(o.tail)-tailBytes, 0):]...)
	o.logLines(data)
	return len(marked), nil
}

func (o *output) logLines(data []byte) {
	for part := range bytes.Lines(data) {
		if o.linesLeft == 0 {
			break
		}
		o.line = append(o.line, part[:min(len(part), longestLine-len(o.line))]...)
		if part[len(part)-1] == '\n' {
			o.endLine()
		}
	}
}

// flush logs a last line that has no end.
func (o *output) flush() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.endLine()
}

func (o *output) endLine() {
	line := bytes.TrimRight(o.line, "\r\n")
	if o.line = o.line[:0]; len(line) == 0 {
		return
	}
	o.log.Info().Bytes("output", line).Msg("Python printed")
	if o.linesLeft--; o.linesLeft == 0 {
		o.log.Warn().Msgf("Python has printed %d lines for this batch; any more are dropped", mostLines)
	}
}

func (o *output) last() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(o.tail), ""))
}
