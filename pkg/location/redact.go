package location

import (
	"maps"
	"regexp"
	"strings"
	"sync"
)

const (
	// hidden stands where a secret was. It needs no escape in a URL, JSON or
	// YAML, and is not derived from the secret, which could then be guessed.
	hidden = "REDACTED"
	// passwordName names the password before the host among the secrets of a URL.
	passwordName = "user-password"
)

// secretSyntax finds secrets in URLs as they stand in prose, JSON and YAML,
// where a slash may be written \/, an ampersand \u0026 and any part {parameter}.
type secretSyntax struct {
	url, nextURL, password, port, pair, secretName, parameter *regexp.Regexp
}

var syntax = sync.OnceValue(func() secretSyntax {
	const (
		escape    = `\\/|\\u00[2-7][0-9A-Fa-f]`
		parameter = `\{ *\w+ *(?:\| *\w+ *)?\}`
	)
	return secretSyntax{
		url:     regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*:(?://|\\/\\/)(?:` + parameter + `|` + escape + "|[^\\s\"<>\\\\`])+"),
		nextURL: regexp.MustCompile(`[,;]'?[A-Za-z][A-Za-z0-9+.-]*://`),
		// The second form has punctuation that should have been percent-encoded.
		password: regexp.MustCompile(`^[^:]+:(?://|\\/\\/)(?:[^:/?#\[]*:([^/?#]+)@|[^:/?#\[@]*:([^@]+)@)`),
		port:     regexp.MustCompile(`^\d*(?:[/?#,\\]|$)`),
		pair:     regexp.MustCompile(`(?:[?&;]|\\u0026)([\w.-]+)=((?:` + parameter + `|\\/|\\u00(?:2[^6]|[3-7].)|[^&#'\\])+)`),
		secretName: regexp.MustCompile(`(?i)^(?:sig|key|auth|authorization|jwt|pass|pwd|sas)$|` +
			`(?:signature|token|secret|password|passwd|credentials?|hmac|(?:api|access|secret|private|auth|account|subscription|app|rl)[_.-]?key(?:[_-]?id)?)$`),
		parameter: regexp.MustCompile(parameter),
	}
})

// Redact hides the passwords and secret-looking query values (signatures,
// tokens, keys) of every URL in text, whatever its scheme.
func Redact(text string) string {
	return hideSecrets(text, func(string, map[string]string) string { return hidden })
}

// finder is told of a redacted URL and its secrets by name, and returns the
// marker that is to stand for those in the query.
type finder func(redacted string, secrets map[string]string) (marker string)

func isMarker(value string) bool {
	number, ok := strings.CutPrefix(value, hidden)
	return ok && strings.Trim(number, "-0123456789") == ""
}

func hideSecrets(text string, found finder) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, `:\/\/`) {
		return text
	}
	return syntax().url.ReplaceAllStringFunc(text, func(list string) string {
		var result strings.Builder
		start := 0
		for _, next := range syntax().nextURL.FindAllStringIndex(list, -1) {
			result.WriteString(hideInURL(list[start:next[0]+1], found))
			start = next[0] + 1
		}
		return result.String() + hideInURL(list[start:], found)
	})
}

func hideInURL(text string, found finder) string {
	// Punctuation that ends a sentence or a list is not part of the URL.
	url := strings.TrimRight(text, ".,:;)]'")
	if strings.Count(url, "}") > strings.Count(url, "{") {
		url = strings.TrimRight(url, "},)]'")
	}
	secrets := map[string]string{}
	hide := func(marker string) string {
		return replaceSecrets(url, func(name, value string) string {
			if isMarker(value) || syntax().parameter.MatchString(value) {
				return value
			}
			secrets[name] = value
			if name == passwordName {
				return hidden
			}
			return marker
		})
	}
	redacted := hide(hidden)
	if len(secrets) == 0 {
		return text
	}
	return hide(found(strings.TrimPrefix(redacted, "'"), maps.Clone(secrets))) + text[len(url):]
}

// replaceSecrets rewrites each secret of one URL.
func replaceSecrets(url string, replace func(name, value string) string) string {
	var result strings.Builder
	done := 0
	rewrite := func(name string, start, end int) {
		result.WriteString(url[done:start] + replace(name, url[start:end]))
		done = end
	}
	switch at := syntax().password.FindStringSubmatchIndex(url); {
	case at == nil:
	case at[2] >= 0:
		rewrite(passwordName, at[2], at[3])
	case !syntax().port.MatchString(url[at[4]:at[5]]):
		rewrite(passwordName, at[4], at[5])
	}
	// In an S3 key or an SFTP path, a question mark is part of the name.
	scheme, _, _ := strings.Cut(strings.ToLower(url), ":")
	if query := strings.IndexByte(url[done:], '?'); query >= 0 && scheme != schemeS3 && scheme != schemeSFTP {
		query += done
		for _, at := range syntax().pair.FindAllStringSubmatchIndex(url[query:], -1) {
			if name := url[query+at[2] : query+at[3]]; syntax().secretName.MatchString(name) {
				rewrite(name, query+at[4], query+at[5])
			}
		}
	}
	return result.String() + url[done:]
}
