package webapi

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/webapi/token"
)

// Python is not confined, so an operator may run only the Python that whoever
// keeps the roots has put there. That takes three things:
//
//   - The script, its parameters file and its code are files that no run of the API can have written.
//   - The operator's parameters do not choose the code.
//   - They cannot become part of a formula, or of the script's structure.

const pythonKind = "py_calc"

var (
	// plainValue cannot end a string or start a collection, in JSON or YAML.
	plainValue = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./*=+-]*(?:[ :][\pL\pN_./*=+-]+)*$|^-[0-9.]+$|^$`)
	// inertValue is a number, a date or a time, which can name nothing in a formula.
	inertValue = regexp.MustCompile(`^-?[0-9][0-9.:-]*$`)
)

// checkCode reports whatever would let the caller run code of their own, unless they are an admin.
func (s *Server) checkCode(ctx context.Context, request ScriptRequest, loaded *script.Script, reporter *script.Reporter) {
	if callerOf(ctx).Role.Covers(token.Admin) {
		return
	}
	for _, n := range loaded.Nodes {
		if n.Kind.Value == pythonKind {
			check := codeCheck{s, request, loaded, reporter.For(n.Name)}
			check.files(n)
			check.parameters(n)
		}
	}
}

type codeCheck struct {
	server   *Server
	request  ScriptRequest
	script   *script.Script
	reporter *script.Reporter
}

func (c codeCheck) refuse(at script.Span, format string, args ...any) {
	c.reporter.Errorf(at, format, args...).Hint = "only an admin can submit Python code"
}

func (c codeCheck) files(n *script.Node) {
	root := c.server.options.Confinement.Roots[0]
	if c.request.Text != "" || !isKeptFile(root, c.request.Script, scriptSuffixes...) {
		c.refuse(n.Span, "a script that uses Python must be a file under the server's roots")
	}
	if name := c.request.ParametersFile; name != "" && !isKeptFile(root, name, scriptSuffixes...) {
		c.refuse(n.Span, "the parameters file of a script that uses Python must be under the server's roots")
	}
	eachText(n.Settings.Member("p").Member("python_code_urls"), func(url script.Text) {
		if !isKeptFile(c.script.Source.Directory, url.Value, ".py") {
			c.refuse(url.Span, "Python code must be a .py file under the server's roots")
		}
		for _, name := range url.Span.ParametersIn() {
			if _, given := c.request.Parameters[name]; given {
				c.refuse(url.Span, "the parameter %q chooses Python code, so it must come from a parameters file or a default", name)
			}
		}
	})
}

// parameters has nothing to refuse in a script that declares its parameters, whose values are only ever data.
func (c codeCheck) parameters(n *script.Node) {
	if len(c.script.Parameters) > 0 {
		return
	}
	for name, value := range c.request.Parameters {
		if !plainValue.MatchString(value.String()) {
			c.refuse(n.Span, "the parameter %q is pasted into a script that uses Python, so it may hold only letters, digits and _ . / * = + - : and spaces", name)
		}
	}
	eachText(n.Settings.Member("p").Without("python_code_urls"), func(text script.Text) {
		for _, name := range text.Span.ParametersIn() {
			if value, given := c.request.Parameters[name]; given && !inertValue.MatchString(value.String()) {
				c.refuse(text.Span, "the parameter %q is pasted into a Python formula, so it must be a number or a date, unless the script declares it", name)
			}
		}
	})
}

// isKeptFile reports whether a file that has been read is of a sort that a confined run cannot write, wherever its links lead.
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
