// Package pattern matches regular expressions.
package pattern

import "regexp"

type Pattern struct{ r *regexp.Regexp }
type Searcher = regexp.Regexp
type Need struct{}

func Compile(s string) (*Pattern, error) { r, err := regexp.Compile(s); return &Pattern{r}, err }
func (p *Pattern) Borrow() *Searcher     { return p.r }
func (p *Pattern) Return(*Searcher)      {}
func (p *Pattern) Need() *Need           { return nil }
func Containing(string) *Need            { return nil }
