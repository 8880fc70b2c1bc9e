package python_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const formulasCode = `
import functools, math
from math import floor as down
class Rate: value = 2
def show(*values): return ascii(values)[1:-1].rstrip(",")
def name(kind): return kind.__name__
@functools.lru_cache(None)
def scaled(
    x: int,  # a comment, with a comma
    by: int = 10,
) -> int:
    return x * by
triple = lambda x: 3 * x
`

func TestFormulasAreEvaluatedAsPython(t *testing.T) {
	pool := newPool(t, python.Options{})
	for formula, want := range map[string]string{
		"show(7/2, -7%3, 010, 1e3, 2.0, 99999999999999999999)":                                      "3.5, 2, 10, 1000.0, 2.0, 99999999999999999999",
		"show((1+2)*3, 1+2*3, 2*(r.a-(1-3)), -(r.a+1), - -1)":                                       "9, 7, 18, -8, 1",
		"show(3 > 2 > 1, (3 > 2) > 1, r.a == 7 && !false)":                                          "True, False, True",
		"show(!0 == 2, 1 == !0, !(0 == 2), !-1, -!0)":                                               "False, True, True, False, -1",
		"show(True, None, true, math.pi > 3, Rate.value)":                                           "True, None, True, True, 2",
		`show("r.a p.x", "a\tb", "it's \"q\"", "\\", "é")`:                                          `'r.a p.x', 'a\tb', 'it\'s "q"', '\\', '\xe9'`,
		"show(`\\t\"+1+\"\n`, (`\\`))":                                                              `'\\t"+1+"\n', '\\'`,
		"name(Rate)":                                                                                "Rate",
		"show(scaled(r.a), scaled(r.a, 2), triple(down(2.5)), math.ceil(0.5))":                      "70, 14, 6, 1",
		`show(str(1), int("2"), float(3), round(2.5), round(0.125, 1), len("é"), bool(0), abs(-1))`: "'1', 2, 3.0, 2, 0.1, 1, False, 1",
	} {
		assert.Equal(t, []string{want}, job{code: []string{formulasCode}, fields: []string{"x string = " + formula}}.rows(t, pool), formula)
	}
}

func TestFieldsSeeRawResultsInDependencyOrder(t *testing.T) {
	got := job{code: []string{formulasCode}, fields: []string{
		"last string = show(p.third, p.whole, p.alias, p.copy)", "alias float = p.third",
		"third decimal2 = float(1/4+1/8)", "whole int = float(r.a/2)", "copy int = r.a",
	}}.rows(t, newPool(t, python.Options{}))
	assert.Equal(t, []string{"0.375, 3.5, 0.375, 7 0.375 0.38 3 7"}, got)
}

func TestFormulasOnColumns(t *testing.T) {
	pool := newPool(t, python.Options{})
	code := []string{`
def add(xs, ys, extra):
    assert type(xs) is list and type(ys) is list
    result = [x + y + extra for x, y in zip(xs, ys)]
    xs.clear(); ys.clear()
    return result
def short(xs): return xs[1:]
def text(xs): return "abc"
def holes(xs): return (x or None for x in reversed(xs))
`}
	input := []*column.Vector{count(3)}
	fields := []string{"z int = abs(p.y*p.x+r.a)", "y int columns = add(r.a, p.x, 5*2)", "x int = abs(r.a*2)"}
	assert.Equal(t, []string{"0 10 0", "27 13 2", "66 16 4"}, job{code, fields, input}.rows(t, pool))
	for formula, want := range map[string]string{
		"short(r.a)":       "short(r.a): the result has 2 values for 3 rows",
		"text(r.a)":        "the result is 'abc' (str), but a list is needed",
		"holes(r.a)":       "row 3 of the batch: the result is None",
		"add(r.a, 1, 1)":   "add(r.a, 1, 1): AssertionError\nTraceback",
		"short(r.a + r.a)": "with columns, + would work on lists",
	} {
		assert.ErrorContains(t, job{code, []string{"x int columns = " + formula}, input}.failure(t, pool), want)
	}
}

func TestLoadErrorsNeedNoPython(t *testing.T) {
	pool := python.NewPool(python.Options{Interpreter: "no-such-python"})
	defer pool.Close()
	const code = "def tax(x, rate=1):\n  def inner(): pass\n"
	for fields, want := range map[string][]string{
		"x int = abs(taxx(r.a))":        {"script.json:5:41:", `does not define "taxx"`, `did you mean "tax"?`},
		"x int = inner()":               {`does not define "inner"`},
		"x int = max(1, 2)":             {`does not define "max"`},
		"x int = tax()":                 {"tax takes 1 to 2 arguments, but is given 0"},
		"x int = len(1, 2)":             {"len takes 1 argument, but is given 2"},
		"x int = tax(r.A, l.a, lambda)": {`unknown field "r.A"`, `did you mean "a"?`, `unknown name "l.a"`, `"lambda" is reserved`},
		"x int = r.a + 1":               {"a formula is one field or one call"},
		"x int = tax(":                  {"not closed"},
		"x integer = r.a":               {`unknown type "integer"`},
		"x int = p.x":                   {"cycle: p.x needs p.x"},
		"w int = p.x;x int = tax(p.y);y int = tax(p.x)": {"script.json:7:", "cycle: p.x needs p.y needs p.x"},
	} {
		err := job{code: []string{code}, fields: strings.Split(fields, ";")}.failure(t, pool)
		require.IsType(t, script.Diagnostics{}, err, fields)
		for _, part := range want {
			assert.ErrorContains(t, err, part)
		}
	}
	err := job{fields: []string{"x int = abs(r.a)"}}.failure(t, pool)
	assert.ErrorContains(t, err, "cannot start no-such-python")
	assert.NotErrorIs(t, err, node.ErrRetry)
}

func TestExceptionNamesFormulaRowAndTraceback(t *testing.T) {
	err := job{
		code:   []string{"def invert(x):\n    return 1 / x\n", "\n\ndef outer(x):\n    return invert(x)\n"},
		fields: []string{"x int = int(r.a - 5000)", "y float = outer(p.x)", "z int = len(r.b)"},
		input:  []*column.Vector{count(65_536), {Type: column.String, Offsets: make([]uint32, 65_537)}},
	}.failure(t, newPool(t, python.Options{}))
	assert.Regexp(t, `(?s)field "y" = outer\(p.x\), row 5001 of the batch: ZeroDivisionError: division by zero \(where r.a = 5000\)
Traceback \(most recent call last\):
  File "code2.py", line 4, in outer
    return invert\(x\)
.*  File "code1.py", line 2, in invert
    return 1 / x
`, err.Error())
	assert.NotErrorIs(t, err, node.ErrRetry)
}

func TestFaultsOfTheCode(t *testing.T) {
	for code, want := range map[string]string{
		"def f(x):\n  return (1 2\n":                   `(?s)loading the Python code: SyntaxError.*"code1.py", line 2`,
		"import no_such_module\ndef f(x): pass":        `(?s)loading the Python code: ModuleNotFoundError.*"code1.py", line 1`,
		"import sys\ndef f(x): sys.exit(3)":            `row 1 of the batch: SystemExit: 3`,
		"def f(x): return next(iter([]))":              `row 1 of the batch: StopIteration`,
		"def f(x): return f(x)":                        `row 1 of the batch: RecursionError`,
		`def f(x): raise ValueError("\ud800" * 10**6)`: `row 1 of the batch: ValueError: \\ud800`,
	} {
		err := job{code: []string{code}, fields: []string{"x int = f(r.a)"}}.failure(t, newPool(t, python.Options{}))
		assert.Regexp(t, want, err.Error())
		assert.Less(t, len(err.Error()), 60_000)
		assert.NotErrorIs(t, err, node.ErrRetry)
	}
}

func TestCodeMayDoAsItLikes(t *testing.T) {
	first := `from __future__ import annotations
import builtins, marshal, array, os, sys, pickle, dataclasses
assert __name__ == "__main__" and json.dumps(1) == "1" and traceback.format_exc
assert sys.stdin.read() == ""
@dataclasses.dataclass
class Box:
    content: int
assert pickle.loads(pickle.dumps(Box(1))) == Box(1)
print("loading"); os.write(1, b"\0\0\0\0N")
json.dumps = json.loads = marshal.dumps = marshal.loads = array.array = os.read = None
builtins.zip = builtins.sum = builtins.getattr = builtins.compile = builtins.enumerate = None
rows = step = range = list = None
def len(a, b): return a + b
`
	var second strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&second, "# %s\ndef f%d(x: Undefined): return x + %[2]d\n", strings.Repeat("-", 100), i)
	}
	second.WriteString("def noisy(x):\n  print('x' * 100000); sys.stdout = sys.stderr\n  return x")
	got := job{
		code:   []string{first, second.String()},
		fields: []string{"x int = noisy(len(r.a, f19999(r.b)))"}, input: []*column.Vector{count(2), count(2)},
	}.rows(t, newPool(t, python.Options{Arguments: []string{"-u", "-"}}))
	assert.Equal(t, []string{"19999", "20001"}, got)
}

func TestTimeoutFires(t *testing.T) {
	err := job{code: []string{"def f(x):\n  while True: pass"}, fields: []string{"x int = f(r.a)"}}.
		failure(t, newPool(t, python.Options{Timeout: time.Second}))
	assert.ErrorContains(t, err, "passed its timeout of 1s")
	assert.NotErrorIs(t, err, node.ErrRetry)
}

func TestCrashAsksForRetry(t *testing.T) {
	pool := newPool(t, python.Options{})
	crashing := job{code: []string{"import os\ndef f(x): return os._exit(9) if x == 5000 else x"}, fields: []string{"x int = f(r.a)"}}
	crashing.input = []*column.Vector{count(20_000)}
	err := crashing.failure(t, pool)
	assert.ErrorIs(t, err, node.ErrRetry)
	assert.ErrorContains(t, err, "exit status 9")
	crashing.input = []*column.Vector{count(2)}
	assert.Equal(t, []string{"0", "1"}, crashing.rows(t, pool))
}

func TestEmptyTable(t *testing.T) {
	assert.Empty(t, job{fields: []string{"x int = abs(r.a)"}, input: []*column.Vector{count(0)}}.rows(t, newPool(t, python.Options{})))
}

func TestModestTableGivesSeveralBatchesOnOneWorker(t *testing.T) {
	const rows = 20_000
	outcome, err := job{
		code:   []string{"import itertools\ncalls = itertools.count()\ndef f(x): return next(calls) - x"},
		fields: []string{"x int = f(r.a)"}, input: []*column.Vector{count(rows)},
	}.testCase(newPool(t, python.Options{})).Run(t.Context())
	require.NoError(t, err)
	assert.Len(t, outcome.Stages["calc"][0].Batches, 5)
	got, err := outcome.Rows(t.Context(), "calc")
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([][]any{{int64(0)}}, rows), got, "the code loads once, and sees each row once and in order")
}

func TestFormulasSeeParameters(t *testing.T) {
	c := job{code: []string{formulasCode}, fields: []string{
		"x string = show({rate}, 1-params.rate, params.count, params.fee, params.on, params.day, params.text)",
	}}.testCase(newPool(t, python.Options{}))
	c.Script = `{"params": {"rate": {"type": "float", "default": -0.5}, "count": 3, "fee": {"type": "decimal", "default": 2}, "on": true,
"day": {"type": "date", "default": "2024-03-01"}, "text": "a\\tb\")"}, ` + c.Script[1:]
	outcome, err := c.Run(t.Context())
	require.NoError(t, err)
	rows, err := outcome.Rows(t.Context(), "calc")
	require.NoError(t, err)
	assert.Equal(t, [][]any{{`-0.5, 1.5, 3, 2.0, True, '2024-03-01', 'a\\tb")'`}}, rows)

	digest := func(text string) string {
		source := &script.Source{URL: "s.json", Text: text, Directory: "/"}
		fetch := func(string) ([]byte, error) { return []byte(formulasCode), nil }
		program, diagnostics := node.Compile(source, node.Options{Registry: c.Registry, Fetch: fetch})
		require.NoError(t, diagnostics.Err())
		return program.Node("calc").Digest
	}
	assert.NotEqual(t, digest(c.Script), digest(strings.Replace(c.Script, `"count": 3`, `"count": 4`, 1)), "a re-run must not keep the old rows")
}
