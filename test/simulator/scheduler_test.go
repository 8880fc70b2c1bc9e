package simulator

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/zeebo/xxh3"
)

// class sorts calls, so that a fault can wait for a rare one.
type class int

const (
	anyCall class = iota
	storeRead
	storeWrite
	storeDecide
	queueSend
	queueReceive
	fileCall
	fileMove
)

// call is a goroutine that waits for its turn.
type call struct {
	process *process
	class   class
	text    string
	// possible, unless nil, says whether the call can return yet.
	possible func() bool

	// Calls that arrive in one step are told apart by who made them, not by who came first.
	step  int
	stack uintptr
	turn  chan fault
}

// scheduler lets one goroutine run at a time. Its state needs no lock, apart from the list that goroutines join.
type scheduler struct {
	random *rand.Rand
	step   int
	agenda []appointment
	// trace hashes all that happened, and log, unless nil, hears of it.
	trace xxh3.Hasher
	log   func(string)

	mutex   sync.Mutex
	waiting []*call
}

type appointment struct {
	at time.Time
	do func()
}

// await blocks until it is the call's turn, and returns the fault that it is to suffer.
func (s *scheduler) await(c *call) fault {
	var stack [24]uintptr
	for _, address := range stack[:runtime.Callers(3, stack[:])] {
		c.stack = c.stack*31 + address
	}
	c.turn = make(chan fault, 1)
	s.mutex.Lock()
	c.step = s.step
	s.mutex.Unlock()
	s.join(c)
	return <-c.turn
}

func (s *scheduler) join(c *call) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.waiting = append(s.waiting, c)
}

func (s *scheduler) note(text string) {
	_, _ = s.trace.WriteString(text)
	if s.log != nil {
		s.log(fmt.Sprintf("%5d %s %s", s.step, time.Now().UTC().Format("04:05.000"), text))
	}
}

func (s *scheduler) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit)))
}

func (s *scheduler) after(delay time.Duration, do func()) {
	s.agenda = append(s.agenda, appointment{time.Now().Add(delay), do})
}

// next lets a little time pass, and returns a call that can go ahead, or nil.
func (s *scheduler) next() *call {
	time.Sleep(s.upTo(4 * time.Millisecond))
	synctest.Wait()
	for i := 0; i < len(s.agenda); i++ {
		if due := s.agenda[i]; !time.Now().Before(due.at) {
			s.agenda, i = slices.Delete(s.agenda, i, i+1), i-1
			due.do()
			synctest.Wait()
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var ready []*call
	for _, c := range s.waiting {
		if !c.process.paused && (c.possible == nil || c.possible()) {
			ready = append(ready, c)
		}
	}
	if len(ready) == 0 {
		return nil
	}
	slices.SortFunc(ready, func(a, b *call) int {
		return cmp.Or(cmp.Compare(a.step, b.step), strings.Compare(a.process.name, b.process.name),
			strings.Compare(a.text, b.text), cmp.Compare(a.stack, b.stack))
	})
	chosen := ready[s.random.IntN(len(ready))]
	s.waiting = slices.DeleteFunc(s.waiting, func(c *call) bool { return c == chosen })
	s.step++
	return chosen
}

// release lets a call go ahead, and returns once every goroutine waits again.
func (s *scheduler) release(c *call, f fault) {
	s.note(c.process.name + " " + c.text + " " + string(f))
	c.turn <- f
	synctest.Wait()
}

// withdraw removes a process's waiting calls.
func (s *scheduler) withdraw(p *process) (calls []*call) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.waiting = slices.DeleteFunc(s.waiting, func(c *call) bool {
		if c.process == p {
			calls = append(calls, c)
		}
		return c.process == p
	})
	return calls
}
