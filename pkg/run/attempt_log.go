package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/location"
)

// logTailBytes is how much of an attempt's log goes into its record, which every look at its page reads.
const logTailBytes = 2000

// logTail keeps the end of an attempt's log as text.
type logTail struct {
	mutex sync.Mutex
	text  string
}

func (t *logTail) add(line string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// It is redacted before it is cut, since half a URL cannot be recognized.
	if t.text += location.Redact(line) + "\n"; len(t.text) > logTailBytes {
		t.text = "…" + strings.ToValidUTF8(t.text[len(t.text)-logTailBytes:], "")
	}
}

func (t *logTail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text
}

// attemptLog returns the log of an attempt. Whatever the daemon's level, its tail has all but debugging.
func (s *stage) attemptLog(index int, id string) zerolog.Logger {
	daemonLog := s.node.run.logger.With().Str("node", s.node.Name).Int("batch", index).Logger()
	x := s.engine().execution(id)
	if x == nil {
		return daemonLog
	}
	return zerolog.New(logTee{&x.tail, daemonLog}).Level(min(zerolog.InfoLevel, daemonLog.GetLevel()))
}

// logTee hands each event to a tail and to the daemon's log.
type logTee struct {
	tail   *logTail
	daemon zerolog.Logger
}

func (t logTee) Write(event []byte) (int, error) { return t.WriteLevel(zerolog.InfoLevel, event) }

func (t logTee) WriteLevel(level zerolog.Level, event []byte) (int, error) {
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(event)))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return 0, err
	}
	message, _ := fields[zerolog.MessageFieldName].(string)
	delete(fields, zerolog.MessageFieldName)
	delete(fields, zerolog.LevelFieldName)
	t.daemon.WithLevel(level).Fields(fields).Msg(message)
	if level >= zerolog.InfoLevel {
		line := now().Format("15:04:05.000Z ") + message
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			line += fmt.Sprintf(" %s=%v", name, fields[name])
		}
		t.tail.add(line)
	}
	return len(event), nil
}
