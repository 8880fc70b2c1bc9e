package webapi

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Python is not confined, so an operator may run only the Python that whoever
// keeps the roots has put there. That takes three things:
//
//   - The script, its parameters file and its code are files that no run of the API can have written.
//   - The operator does not choose the code, by a parameter or by a directory.
//   - The operator's parameters cannot become part of a formula, or of the script's structure.

const pythonKind = "py_calc"

var (
	// plainValue cannot end a string or start a collection, in JSON or YAML.
	plainValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./*=+-]*(?:[ :][\pL\pN_./*=+-]+)*$|^-[0-9.]+$|^$`)
	})
	// inertValue is a number, a date or a time, which can name nothing in a formula.
	inertValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?[0-9][0-9.:-]*$`) })
)

// submission is the part of a script that comes from the caller, and not from the roots.
type submission struct {
	ownText, ownParametersFile, ownDirectory bool
	// values has the text of each parameter.
	values map[string]string
}

func (s *Server) submission(request ScriptRequest) *submission {
	root := s.options.Confinement.Roots[0]
	url, _ := location.Resolve(root, request.Script)
	directory, _ := location.Resolve(root, request.Directory)
	submitted := &submission{
		ownText:           request.Text != "" || !isKeptFile(root, request.Script, scriptSuffixes...),
		ownParametersFile: request.ParametersFile != "" && !isKeptFile(root, request.ParametersFile, scriptSuffixes...),
		ownDirectory:      request.Directory != "" && directory != root && directory != filepath.Dir(url),
		values:            map[string]string{},
	}
	for name, value := range request.Parameters {
		submitted.values[name] = value.String()
	}
	return submitted
}

// reportCode reports whatever would let the caller run code of their own.
func (s *submission) reportCode(loaded *script.Script, reporter *script.Reporter) {
	for _, n := range loaded.Nodes {
		if n.Kind.Value != pythonKind {
			continue
		}
		check := codeCheck{s, n, reporter.For(n.Name)}
		check.script()
		check.files(loaded.Source.Directory)
		// The value of a declared parameter is only ever data.
		if len(loaded.Parameters) == 0 {
			check.pastedValues()
		}
	}
}

// reportEmail reports a notice whose address the caller may have chosen. No list of hosts binds the mail server.
func (s *submission) reportEmail(loaded *script.Script, reporter *script.Reporter) {
	if !slices.ContainsFunc(loaded.Recipients, func(r script.Recipient) bool { return r.Email != "" }) {
		return
	}
	chosen := s.ownText || s.ownParametersFile
	eachText(loaded.Notify, func(text script.Text) {
		for _, name := range text.Span.ParametersIn() {
			_, given := s.values[name]
			chosen = chosen || given
		}
	})
	if chosen {
		reporter.Errorf(loaded.Notify.Span, "notify: an email address must come from a script or a parameters file under the server's roots").
			Hint = "only an admin can choose who is sent email"
	}
}

type codeCheck struct {
	*submission
	node     *script.Node
	reporter *script.Reporter
}

func (c codeCheck) refuse(at script.Span, format string, args ...any) {
	c.reporter.Errorf(at, format, args...).Hint = "only an admin can submit Python code"
}

func (c codeCheck) script() {
	if c.ownText {
		c.refuse(c.node.Span, "a script that uses Python must be a file under the server's roots, as that file is now")
	}
	if c.ownParametersFile {
		c.refuse(c.node.Span, "the parameters file of a script that uses Python must be under the server's roots")
	}
	if c.ownDirectory {
		c.refuse(c.node.Span, "the directory of a script that uses Python must be its own folder or the first root")
	}
}

func (c codeCheck) files(directory string) {
	eachText(c.node.Settings.Member("p").Member("python_code_urls"), func(url script.Text) {
		if !isKeptFile(directory, url.Value, ".py") {
			c.refuse(url.Span, "Python code must be a .py file under the server's roots")
		}
		for _, name := range url.Span.ParametersIn() {
			if _, given := c.values[name]; given {
				c.refuse(url.Span, "the parameter %q chooses Python code, so it must come from a parameters file or a default", name)
			}
		}
	})
}

func (c codeCheck) pastedValues() {
	for name, value := range c.values {
		if !plainValue().MatchString(value) {
			c.refuse(c.node.Span, "the parameter %q is pasted into a script that uses Python, so it may hold only letters, digits, spaces and _ . / * = + - :", name)
		}
	}
	eachText(c.node.Settings.Member("p").Without("python_code_urls"), func(text script.Text) {
		for _, name := range text.Span.ParametersIn() {
			if value, given := c.values[name]; given && !inertValue().MatchString(value) {
				c.refuse(text.Span, "the parameter %q is pasted into a Python formula, so it must be a number or a date, unless the script declares it", name)
			}
		}
	})
}

// isKeptFile reports whether a file is of a sort that a confined run cannot write, wherever its links lead.
// The .json files that one can write hold a list, which loads as neither a script nor parameters.
func isKeptFile(directory, name string, suffixes ...string) bool {
	url, err := location.Resolve(directory, name)
	if err != nil || !location.IsLocal(url) {
		return false
	}
	path, err := filepath.EvalSymlinks(url)
	return err == nil && hasSuffix(path, suffixes...) && !strings.HasPrefix(filepath.Base(path), ".")
}

// eachText visits every key and scalar in a value.
func eachText(value *script.Value, visit func(script.Text)) {
	switch {
	case value == nil:
	case value.Kind == script.List:
		for _, item := range value.Items {
			eachText(item, visit)
		}
	case value.Kind == script.Object:
		for _, member := range value.Members {
			visit(member.Name)
			eachText(member.Value, visit)
		}
	default:
		visit(script.Text{Value: value.Text, Span: value.Span})
	}
}
