// Package pattern says whether Go regular expressions match, far faster than
// package regexp and always with the same answer, in time linear in the text.
//
// A Pattern looks for a literal that any match must contain (finder.go) before
// it runs an automaton that is built as the text demands (automaton.go). A Sieve
// looks for the literals of thousands of patterns in one pass (sieve.go).
package pattern

import (
	"regexp/syntax"
	"sync"
)

// Pattern is a regular expression. Goroutines can share it.
type Pattern struct {
	need    *Need
	program func() *program
	// idle is not a sync.Pool, which would drop an automaton that is costly to rebuild at each collection.
	idle  []*Searcher
	mutex sync.Mutex
}

// Compile accepts what regexp.Compile accepts, and fails with the same errors.
func Compile(source string) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	// Of thousands of patterns, many never meet a candidate, so the program waits.
	compile := sync.OnceValue(func() *program { return newProgram(tree) })
	return &Pattern{need: needOf(tree), program: compile}, nil
}

// Need returns what every text that matches has in it.
func (p *Pattern) Need() *Need { return p.need }

// Borrow returns a searcher for one goroutine's use.
func (p *Pattern) Borrow() *Searcher {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return newSearcher(p.program())
	}
	s := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return s
}

// Return gives a searcher back, so that what it has learned serves again.
func (p *Pattern) Return(s *Searcher) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, s)
}

// sampleBytes is how much text a searcher counts to learn which bytes are rare.
const sampleBytes = 4096

// Searcher matches one pattern against texts.
type Searcher struct {
	automaton automaton
	// prefix finds where a match may start. Its literal may be empty.
	prefix finder
	// gate, unless its literal is empty, finds a literal that is needed and rarer than the prefix.
	gate    finder
	sampled int
	counts  byteCounts
}

func newSearcher(p *program) *Searcher {
	s := &Searcher{automaton: automaton{program: p}}
	s.automaton.passPrefix()
	s.learn(nil)
	return s
}

func (s *Searcher) learn(text []byte) {
	text = text[:min(len(text), sampleBytes)]
	for _, b := range text {
		s.counts[b]++
	}
	s.sampled += len(text) + 1
	s.prefix, s.gate = s.counts.finder(s.automaton.prefix), finder{}
	best := s.prefix
	for _, required := range s.automaton.required {
		if f := s.counts.finder(required); f.stops < best.stops {
			best, s.gate = f, f
		}
	}
}

// Match reports whether the pattern matches anywhere in text.
func (s *Searcher) Match(text []byte) bool {
	if s.sampled < sampleBytes {
		s.learn(text)
	}
	if len(s.gate.text) > 0 && !s.gate.occursIn(text) {
		return false
	}
	if len(s.prefix.text) == 0 {
		outcome, _ := s.automaton.run(text)
		return outcome == matched
	}
	for {
		start := s.prefix.index(text, s.prefix.text[s.prefix.rare])
		if start < 0 {
			return false
		}
		outcome, read := s.automaton.run(text[start:])
		if outcome == matched {
			return true
		}
		text = text[start+read:]
	}
}
