package outline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func read(source string) *Outline {
	var o Outline
	o.Add(source)
	return &o
}

func TestNames(t *testing.T) {
	for source, want := range map[string]string{
		"def a(): pass\r\nclass B:\r\n\tdef method(self): pass\r\n\tx = 1\rasync def é(): pass": "B a é",
		"import os, x.y as z\nfrom m import (a,\n b as c)":                                      "a c os z",
		"a = b = f(key=1); c, (d, e) = g\nif h == 1: print(i)":                                  "a b c d e",
		"try:\n  from m import a\nexcept E as b:\n  def c():\n    d = 1\n  e = 2":               "a b c e",
		"for a, b in c: pass\nwith d as e: print((f := 1))":                                     "a b e f",
		"def a():\n  global b\n  b = c = 1":                                                     "a b",
		"'''\ndef a(): pass\n'''\n# def b(): pass\nc = 'it\\'s \"' \\\n  '#'\ndef d(): pass":    "c d",
		"def a():\n  x = '''\ny = 1\n'''\n# comment\n  z = (\nw)":                               "a",
		"a = f\"{d[\"#\"]}\" + (\ndef b(): pass":                                                "a b",
	} {
		assert.Equal(t, strings.Fields(want), read(source).Names(), source)
	}
}

func TestArity(t *testing.T) {
	for source, want := range map[string]Arity{
		"def f(): pass":         {0, 0},
		"def f (a, b,) : pass":  {2, 2},
		"def f(a, *rest): pass": {1, Unlimited},
		"def f(\n a: Dict[str, int],\n b: str = 'x,y', c=(1, 2)\n) -> Tuple[int, int]: pass": {1, 3},
		"def f(a, /, b, *, c=1, **rest): pass":                                               {2, 2},
		"def f(a: Field(size=1), b:int=-1, **rest): pass":                                    {1, 2},
		"@wrap(\n1)\ndef f(a): pass":                                                         anyArity,
		"def f(a): pass\nf = wrap(f)":                                                        anyArity,
		"def f(a): pass\ndef f(a, b): pass":                                                  anyArity,
		"def f(a, key=lambda x, y: 1): pass":                                                 anyArity,
		"def f[T](a: T): pass":                                                               anyArity,
		"from m import *":                                                                    anyArity,
		"globals().update(table)":                                                            anyArity,
	} {
		got, found := read(source).Lookup("f")
		assert.True(t, found, source)
		assert.Equal(t, want, got, source)
	}
}

func TestBrokenCodeIsRead(t *testing.T) {
	const source = "@d\nasync def f(a, *, b='''x\\'''', **c) -> (1):\n global q\nfrom . import (a as b)\nwith a as b: x := 1 \\\n"
	for end := range len(source) {
		for start := range end {
			assert.NotPanics(t, func() { read(source[start:end]) }, source[start:end])
		}
	}
}
