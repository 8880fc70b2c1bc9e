package expression

import "github.com/runnel-etl/runnel/pkg/column"

// operators holds each operator's signatures. Doc completes "+ takes …".
var operators = map[string]Function{
	"+": define("+", "two numbers or two strings", append(arithmetic(addInts, decimalAddition, addFloats),
		checked(concatenate, kindString, kindString, kindString),
		checked(shiftDates(0, 1, 1), kindDate, kindDate, kindInt),
		checked(shiftDates(1, 0, 1), kindDate, kindInt, kindDate))...),
	"-": define("-", "numbers", append(arithmetic(subtractInts, decimalSubtraction, subtractFloats),
		checked(shiftDates(0, 1, -1), kindDate, kindDate, kindInt),
		safe(daysBetweenDates, kindInt, kindDate, kindDate),
		checked(negateInts, kindInt, kindInt),
		checked(negateDecimals, kindDecimal, kindDecimal),
		safe(negateFloats, kindFloat, kindFloat))...),
	"*": define("*", "two numbers", arithmetic(multiplyInts, decimalMultiplication, multiplyFloats)...),
	"/": define("/", "two numbers", arithmetic(divideInts, decimalDivision, divideFloats)...),
	"%": define("%", "two ints", checked(remainderInts, kindInt, kindInt, kindInt)),

	"==": comparison(equal),
	"!=": comparison(less | greater | unordered),
	"<":  comparison(less),
	"<=": comparison(less | equal),
	">":  comparison(greater),
	">=": comparison(greater | equal),

	"&&": connective(0),
	"||": connective(1),
	"!":  define("!", "a bool", safe(not, kindBool, kindBool)),

	"??":     coalescence(),
	"?:":     {Doc: "a bool and then " + alikeOperands, guards: true, signatures: alike(choosing)},
	"in":     inList(false),
	"not in": inList(true),
}

// promotions holds the conversion from a kind of argument to a kind of parameter.
var promotions = map[[2]kind]signature{
	{kindInt, asFloat}:       safe(intsToFloats, kindFloat, kindInt),
	{kindDecimal, asFloat}:   safe(decimalsToFloats, kindFloat, kindDecimal),
	{kindInt, asDecimal}:     safe(intsToDecimals, kindDecimal, kindInt).withScale(0),
	{kindDate, kindDatetime}: safe(copyInts, kindDatetime, kindDate),
}

func arithmetic(onInts kernel, onDecimals decimalOperation, onFloats kernel) []signature {
	decimals := custom(func(s *site) node {
		return s.call(onDecimals.kernel(s.checker.scope.RoundDecimals, s.result.Scale))
	}, kindDecimal, asDecimal, asDecimal)
	if onDecimals.divides {
		decimals = decimals.dividing()
	}
	return []signature{checked(onInts, kindInt, kindInt, kindInt), decimals, safe(onFloats, kindFloat, asFloat, asFloat)}
}

func comparison(wanted outcomes) Function {
	f := define("", "two numbers, two strings or two datetimes",
		safe(wanted.compareInts, kindBool, kindInt, kindInt),
		custom(wanted.buildDecimalComparison, kindBool, asDecimal, asDecimal),
		safe(wanted.compareFloats, kindBool, asFloat, asFloat),
		custom(wanted.buildTextComparison, kindBool, kindString, kindString),
		safe(wanted.compareTimes, kindBool, kindDatetime, kindDatetime))
	if f.compares = true; wanted.ignoresOrder() {
		f.Doc = "two numbers, two strings, two datetimes or two bools"
		f.signatures = append(f.signatures, safe(wanted.compareInts, kindBool, kindBool, kindBool))
	}
	return f
}

func connective(decisive int64) Function {
	return Function{Doc: "two bools", guards: true, signatures: []signature{custom(func(s *site) node {
		left, right := s.arguments[0], s.arguments[1]
		return &logical{left: left.node, right: right.node, leftNullable: left.nullable, result: s.result, decisive: decisive}
	}, kindBool, kindBool, kindBool)}}
}

func not(out *column.Vector, arguments []operand, count int) *failure {
	results := ints(out, count)
	for i, truth := range arguments[0].Ints {
		results[i] = 1 - truth
	}
	return nil
}
