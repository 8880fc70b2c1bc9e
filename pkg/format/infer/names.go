package infer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Name returns a text as a name that expressions can use: its runs of letters, digits and underscores, joined by underscores.
func Name(text string) string {
	name := strings.Join(strings.FieldsFunc(norm.NFC.String(text), func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
	if strings.IndexFunc(name, unicode.IsDigit) == 0 {
		return "_" + name
	}
	return name
}

// Names returns a different Name for each header. A blank one is named by its position, from 1.
func Names(headers []string) []string {
	names, uses := make([]string, len(headers)), map[string]int{}
	for i, header := range headers {
		base := cmp.Or(Name(header), fmt.Sprint("column_", i+1))
		for names[i] = base; uses[names[i]] > 0; {
			uses[base]++
			names[i] = fmt.Sprint(base, "_", uses[base])
		}
		uses[names[i]]++
	}
	return names
}
