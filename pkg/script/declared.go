package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/shopspring/decimal"
)

// Parameter is one entry of a script's "params", as a form would show it.
type Parameter struct {
	Name string `json:"name"`
	// Type is string, int, float, decimal, bool, date or list.
	Type string `json:"type"`
	Doc  string `json:"doc,omitempty"`
	// Default is nil if a value is required. Otherwise it is a string, or a []string for a list.
	Default any      `json:"default,omitempty"`
	Choices []string `json:"choices,omitempty"`

	span Span
	// texts locates the strings of the default and the choices.
	texts []Text
}

type parameterSettings struct {
	Type    string   `key:"type" choices:"string,int,float,decimal,bool,date,list" doc:"The value's type; by default that of the default, or string."`
	Default *Value   `key:"default" short:"true" doc:"The value if none is given. Without one, a value is required."`
	Doc     string   `key:"doc" doc:"What the parameter is for."`
	Choices []*Value `key:"choices" doc:"The only values allowed."`
}

// declaresParameters recognises the key in a text that does not parse.
var declaresParameters = regexp.MustCompile(`(?im)^(\s*\{?\s*"params"|params)\s*:`)

// parseDeclaring parses the script as it is written, if it has "params". Other
// scripts need not parse until their parameters have been pasted in.
func (s *Source) parseDeclaring(reporter *Reporter) (root *Value, declares bool) {
	written := newDocument(s.URL, s.Text)
	if !strings.Contains(strings.ToLower(written.text), ParametersAlias) {
		return nil, false
	}
	if root = written.parse(NewReporter()); root != nil {
		return root, root.Member(ParametersAlias) != nil
	}
	if !declaresParameters.MatchString(written.text) {
		return nil, false
	}
	return written.parse(reporter), true
}

// Declared returns the parameters that a script declares, and needs no values for them.
func Declared(source *Source) ([]Parameter, Diagnostics) {
	reporter := NewReporter()
	root, _ := source.parseDeclaring(reporter)
	return declare(root, reporter), reporter.Diagnostics()
}

func declare(root *Value, reporter *Reporter) (parameters []Parameter) {
	var block struct {
		Parameters Map[parameterSettings] `key:"params"`
		Rest       *Value                 `rest:"true"`
	}
	if root.Member(ParametersAlias) != nil {
		Decode(root, &block, reporter.strict())
	}
	for _, entry := range block.Parameters {
		parameters = append(parameters, newParameter(entry.Name, entry.Value, reporter))
	}
	return parameters
}

func newParameter(name Text, settings parameterSettings, reporter *Reporter) Parameter {
	if strings.TrimFunc(name.Value, isNameCharacter) != "" || strings.IndexAny(name.Value+"0", "0123456789") == 0 {
		reporter.Errorf(name.Span, "the parameter name %q must be letters, digits and underscores, and not start with a digit", name.Value)
	}
	parameter := Parameter{Name: name.Value, Type: settings.Type, Doc: settings.Doc, span: name.Span}
	if parameter.Type == "" {
		parameter.Type = TypeOfDefault(settings.Default)
	}
	for _, choice := range settings.Choices {
		if text, err := spellScalar(parameter.Type, Untyped(choice.Text)); err != nil || choice.Kind == Null || choice.Kind > String {
			reporter.Errorf(choice.Span, "this choice does not suit a parameter of type %s", parameter.Type)
		} else {
			parameter.Choices, parameter.texts = append(parameter.Choices, text), append(parameter.texts, Text{choice.Text, choice.Span})
		}
	}
	if settings.Default != nil {
		parameter.setDefault(settings.Default, reporter)
	}
	return parameter
}

func (p *Parameter) setDefault(written *Value, reporter *Reporter) {
	value := parameterValue(written)
	if written.Kind <= String && p.Type != "list" {
		value = Untyped(written.Text)
	}
	var err error
	if p.Default, err = p.spell(value); err != nil {
		reporter.Errorf(written.Span, "the default of parameter %q %v", p.Name, err)
		p.Default = faultyDefault{}
	}
	for _, each := range append([]*Value{written}, written.Items...) {
		if each.Kind == String {
			p.texts = append(p.texts, Text{each.Text, each.Span})
		}
	}
}

// faultyDefault stands for a default that has been reported.
type faultyDefault struct{}

// TypeOfDefault returns the type of a parameter that declares only its default, which may be nil.
func TypeOfDefault(value *Value) string {
	switch {
	case value == nil:
	case value.Kind == Bool:
		return "bool"
	case value.Kind == List:
		return "list"
	case value.Kind == Number && strings.ContainsAny(value.Text, "eE"):
		return "float"
	case value.Kind == Number && strings.Contains(value.Text, "."):
		return "decimal"
	case value.Kind == Number:
		return "int"
	}
	return "string"
}

// spell checks a value's type, and returns it as a string or a []string, in its one spelling.
func (p *Parameter) spell(value any) (any, error) {
	if p.Type == "list" {
		return stringList(value)
	}
	return spellScalar(p.Type, value)
}

func spellScalar(typeName string, value any) (string, error) {
	text := fmt.Sprint(value)
	_, untyped := value.(Untyped)
	switch typeName {
	case "bool":
		return pasteBool(value)
	case "int", "float", "decimal":
		return spellNumber(typeName, value)
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "", errors.New("must be a date such as 2024-01-31")
		}
	}
	if !untyped && describe(value) != String {
		return "", mismatch(value, "a string")
	}
	return text, nil
}

func spellNumber(typeName string, value any) (string, error) {
	text, err := pasteNumber(value)
	if err != nil {
		return "", err
	}
	text = decimal.RequireFromString(text).String()
	if _, err := strconv.ParseInt(text, 10, 64); err != nil && typeName == "int" {
		return "", errors.New("must be a whole number that fits in 64 bits")
	}
	if _, err := json.Number(text).Float64(); err != nil {
		return "", errors.New("is too large")
	}
	return text, nil
}

// argument is a parameter with its value. If that is missing or wrong, text is the parameter's name.
type argument struct {
	*Parameter
	text   string
	items  []string
	failed bool
}

// Arguments returns the value of each parameter as text. It leaves out those that Concealed has taken away.
func (s *Script) Arguments() map[string]string {
	values := map[string]string{}
	if len(s.Parameters) == 0 {
		for name, value := range s.Source.Parameters {
			values[name] = fmt.Sprint(value)
		}
	}
	for i := range s.Parameters {
		if bound := s.Source.argumentFor(&s.Parameters[i], NewReporter()); bound.text != "" || !s.Source.Substituted {
			values[bound.Name] = bound.text
		}
	}
	return values
}

// bind gives each parameter its value.
func (s *Source) bind(parameters []Parameter, root *Value, reporter *Reporter) map[string]*argument {
	arguments := map[string]*argument{}
	for i := range parameters {
		arguments[parameters[i].Name] = s.argumentFor(&parameters[i], reporter)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		// A file of parameters may serve several scripts, so only the command line is held to the declaration.
		if _, untyped := s.Parameters[name].(Untyped); untyped && arguments[name] == nil {
			diagnostic := reporter.Errorf(root.Member(ParametersAlias).Span, "the script has no parameter %q to set", name)
			diagnostic.suggest(name, maps.Keys(arguments))
		}
	}
	return arguments
}

func (s *Source) argumentFor(parameter *Parameter, reporter *Reporter) *argument {
	failed := &argument{Parameter: parameter, text: parameter.Name, failed: true}
	value := parameter.Default
	if given := s.Parameters[parameter.Name]; given != nil {
		var err error
		if value, err = parameter.spell(given); err != nil {
			reporter.Errorf(parameter.span, "parameter %q %v", parameter.Name, err)
			return failed
		}
	}
	bound := &argument{Parameter: parameter}
	switch value := value.(type) {
	case string:
		bound.text, bound.items = value, []string{value}
	case []string:
		bound.text, bound.items = strings.Join(value, ","), value
	case nil:
		if s.Substituted { // Concealed has taken it out, along with its uses.
			return bound
		}
		diagnostic := reporter.Errorf(parameter.span, "parameter %q is not set", parameter.Name)
		diagnostic.Hint = "give it in the file of --params, or as --set " + parameter.Name + "=VALUE"
		return failed
	default:
		return failed
	}
	for _, item := range bound.items {
		if len(parameter.Choices) > 0 && !slices.Contains(parameter.Choices, item) && !s.Substituted {
			reporter.Errorf(parameter.span, "parameter %q must be %s", parameter.Name, oneOf(parameter.Choices)).
				suggest(item, slices.Values(parameter.Choices))
			return failed
		}
	}
	return bound
}

// constant returns the value as expression.Scope takes it, or nil for a list.
func (a *argument) constant() any {
	// The text was checked when it was bound; that of a failed argument gives a zero of the type.
	switch a.Type {
	case "int":
		number, _ := strconv.ParseInt(a.text, 10, 64)
		return number
	case "float":
		number, _ := strconv.ParseFloat(a.text, 64)
		return number
	case "decimal":
		number, _ := decimal.NewFromString(a.text)
		return number
	case "date":
		day, _ := time.Parse(time.DateOnly, a.text)
		return expression.Date{Time: day}
	case "bool":
		return a.text == "true"
	case "list":
		return nil
	}
	return a.text
}
