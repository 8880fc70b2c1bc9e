package expression

import (
	"go/scanner"
	"go/token"
	"regexp"
	"strconv"
	"strings"
)

// lexeme is an operand, an operator or punctuation.
type lexeme struct {
	Span
	// operand is set for a literal or a name, and symbol for anything else.
	operand *Syntax
	symbol  string
}

// spellings gives the text that stands for each symbol before expr's parser.
// It departs from the symbol where expr's grammar departs from Go's: there, !
// binds more loosely than *, a<b<c means a<b && b<c, and ?? binds tightest.
var spellings = map[string]string{
	"+": "+", "-": "-", "*": "*", "/": "/", "%": "%", "&&": "&&", "||": "||", "!": "-",
	"==": "==", "!=": "==", "<": "==", "<=": "==", ">": "==", ">=": "==",
	"in": "==", "not in": "==", "??": "..", "?": "?", ":": ":", "[": "[", "]": "]",
	"(": "(", ")": ")", ",": ",",
}

var symbolHints = map[string]string{
	"=": "compare with ==", "&": "write && for and", "|": "write || for or",
	"--": "put a space between the signs", "<-": "put a space between < and -",
}

// scan splits source as Go does, and lifts out the literals and names.
func scan(source string) (lexemes []lexeme, mistakes Errors) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	// The scanner's own complaints are dropped, since "\d" and 09 are valid here.
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	for len(mistakes) < 10 {
		position, kind, text := s.Scan()
		if text == "" {
			text = kind.String()
		}
		at := Span{Offset: file.Offset(position)}
		at.Length = min(len(text), len(source)-at.Offset)
		switch {
		case kind == token.EOF:
			return markKeywords(joinNames(lexemes, &mistakes)), mistakes
		case kind == token.SEMICOLON && text == "\n":
		case kind == token.COMMENT:
			// A // may well be meant as Python's division, so it is never skipped.
			if len(text) < 4 || !strings.HasPrefix(text, "/*") || !strings.HasSuffix(text, "*/") {
				mistakes.add(at, "write a comment as /* … */", "unexpected %s", text[:2])
			}
		case kind == token.IDENT || kind.IsKeyword():
			lexemes = append(lexemes, lexeme{Span: at, operand: &Syntax{Span: at, Form: FormName, Name: text}})
		case kind.IsLiteral():
			value := readLiteral(source, kind, &at, &mistakes)
			lexemes = append(lexemes, lexeme{Span: at, operand: &Syntax{Span: at, Form: FormLiteral, Value: value}})
			if kind == token.FLOAT {
				lexemes[len(lexemes)-1].operand.digits = text
			}
		case text == "?" && len(lexemes) > 0 && lexemes[len(lexemes)-1] == lexeme{Span: Span{at.Offset - 1, 1}, symbol: "?"}:
			lexemes[len(lexemes)-1] = lexeme{Span: Span{at.Offset - 1, 2}, symbol: "??"}
		case strings.HasPrefix(source[at.Offset:], "<>"):
			mistakes.add(Span{at.Offset, 2}, "write !=", `unexpected "<>"`)
		case spellings[text] != "" || text == ".":
			lexemes = append(lexemes, lexeme{Span: at, symbol: text})
		default:
			mistakes.add(at, symbolHints[text], "unexpected %q", text)
		}
	}
	return nil, mistakes
}

// joinNames makes one operand of each alias.field.
func joinNames(lexemes []lexeme, mistakes *Errors) []lexeme {
	joined := lexemes[:0]
	for i := 0; i < len(lexemes); i++ {
		next := lexemes[i]
		switch {
		case next.is(FormName) && i+2 < len(lexemes) && lexemes[i+1].symbol == "." && lexemes[i+2].is(FormName):
			field := lexemes[i+2].operand
			next.Span = next.through(field.Span)
			next.operand = &Syntax{Span: next.Span, Form: FormField, Alias: next.operand.Name, Name: field.Name}
			i += 2
		case next.symbol == ".":
			mistakes.add(next.Span, "a field is written as in r.total", `unexpected "."`)
		}
		joined = append(joined, next)
	}
	return joined
}

// markKeywords makes operators of the words "in" and "not in" where they follow a value.
func markKeywords(lexemes []lexeme) []lexeme {
	marked := lexemes[:0]
	for i := 0; i < len(lexemes); i++ {
		next := lexemes[i]
		switch {
		case i == 0 || marked[len(marked)-1].operand == nil && marked[len(marked)-1].symbol != ")":
		case next.isWord("in"):
			next = lexeme{Span: next.Span, symbol: "in"}
		case next.isWord("not") && i+1 < len(lexemes) && lexemes[i+1].isWord("in"):
			i++
			next = lexeme{Span: next.through(lexemes[i].Span), symbol: "not in"}
		}
		marked = append(marked, next)
	}
	return marked
}

func (l lexeme) isWord(word string) bool { return l.is(FormName) && l.operand.Name == word }

func (l lexeme) takesList() bool { return l.symbol == "in" || l.symbol == "not in" }

func (l lexeme) is(form Form) bool { return l.operand != nil && l.operand.Form == form }

var bareDate = regexp.MustCompile(`^(19|20)\d\d-[01]\d-[0-3]\d\b`)

func readLiteral(source string, kind token.Token, at *Span, mistakes *Errors) any {
	text := at.in(source)
	if kind == token.STRING || kind == token.CHAR {
		value, length := readString(source[at.Offset:])
		if length < 0 || text[0] != '`' && length > at.Length {
			mistakes.add(*at, "", "this string is not closed")
		} else {
			at.Length = length
		}
		return value
	}
	if date := bareDate.FindString(source[at.Offset:]); date != "" {
		mistakes.add(Span{at.Offset, len(date)}, "write date('"+date+"'), or put spaces around the signs", "%s would be a subtraction", date)
	}
	if strings.Trim(text, "0123456789.eE+-") != "" {
		mistakes.add(*at, "write it in base 10, without underscores", "%s is not a number", clip(text))
		return nil
	}
	value, err := readNumber(kind, text)
	if err != nil {
		mistakes.add(*at, "", "%s: %v", clip(text), err)
	}
	return value
}

func readNumber(kind token.Token, text string) (any, error) {
	if kind == token.FLOAT {
		return parseFloat(text)
	}
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, nil
	}
	return parseDecimal(text)
}

// readString returns the string literal that source starts with, and its length
// there, or -1. Backslashes stay, for regular expressions; only \" is
// decoded, and between single quotes \' too.
func readString(source string) (value string, length int) {
	quote := source[0]
	var decoded []byte
	for i := 1; i < len(source); i++ {
		switch {
		case source[i] == quote:
			return string(decoded), i + 1
		case source[i] == '\\' && quote != '`' && i+1 < len(source):
			if i++; source[i] != '"' && source[i] != quote {
				decoded = append(decoded, '\\')
			}
		}
		decoded = append(decoded, source[i])
	}
	return "", -1
}
