package script

// ParametersAlias is the name under which expressions see declared parameters.
const ParametersAlias = "params"

// AsExpression returns the text as the source of an expression. Whoever parses
// a setting as an expression calls it first; node.Builder does.
func (t Text) AsExpression() Text { return t }
