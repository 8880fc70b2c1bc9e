package location

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// hidden stands where a secret was. It needs no escape in a URL, JSON or
	// YAML, and is not derived from the secret, which could then be guessed.
	hidden = "REDACTED"
	// passwordName names the password among the secrets of a URL.
	passwordName = "password"
)

// secretSyntax finds secrets in URLs as they stand in prose, JSON and YAML,
// where a slash may be written \/, an ampersand \u0026 and any part {parameter}.
type secretSyntax struct {
	url, password, pair, secretName, parameter *regexp.Regexp
}

var syntax = sync.OnceValue(func() secretSyntax {
	const (
		escape    = `\\/|\\u00[2-7][0-9A-Fa-f]`
		parameter = `\{ *\w+ *(?:\| *\w+ *)?\}`
	)
	return secretSyntax{
		url:      regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*:(?://|\\/\\/)(?:` + parameter + `|` + escape + "|[^\\s\"<>\\\\`])+"),
		password: regexp.MustCompile(`^[^:]+:(?://|\\/\\/)[^:/?#]*:([^/?#]+)@`),
		pair:     regexp.MustCompile(`(?:[?&;]|\\u0026)([\w.-]+)=((?:` + parameter + `|\\/|\\u00(?:2[^6]|[3-7].)|[^&#'\\])+)`),
		secretName: regexp.MustCompile(`(?i)^(?:sig|key|auth|authorization|jwt|pass|pwd|sas)$|` +
			`(?:signature|token|secret|password|passwd|credentials?|hmac|(?:api|access|secret|private|auth|account|subscription|app|rl)[_.-]?key(?:[_-]?id)?)$`),
		parameter: regexp.MustCompile(parameter),
	}
})

// Redact hides the passwords and secret-looking query values (signatures,
// tokens, keys) of every URL in text, whatever its scheme.
func Redact(text string) string {
	return hideSecrets(text, func(string, map[string]string) {})
}

// hideSecrets tells found of each URL that it changed, with the secrets by name.
func hideSecrets(text string, found func(concealed string, secrets map[string]string)) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, `:\/\/`) {
		return text
	}
	return syntax().url.ReplaceAllStringFunc(text, func(match string) string {
		// Punctuation that ends a sentence or a list is not part of the URL.
		url := strings.TrimRight(match, ".,:;)]'")
		if strings.Count(url, "}") > strings.Count(url, "{") {
			url = strings.TrimRight(url, "},)]'")
		}
		secrets := map[string]string{}
		concealed := replaceSecrets(url, func(name, value string) string {
			if value == hidden || syntax().parameter.MatchString(value) {
				return value
			}
			secrets[name] = value
			return hidden
		})
		if len(secrets) > 0 {
			found(concealed, secrets)
		}
		return concealed + match[len(url):]
	})
}

// replaceSecrets rewrites each secret of one URL.
func replaceSecrets(url string, replace func(name, value string) string) string {
	var result strings.Builder
	done := 0
	rewrite := func(name string, start, end int) {
		result.WriteString(url[done:start] + replace(name, url[start:end]))
		done = end
	}
	if at := syntax().password.FindStringSubmatchIndex(url); at != nil {
		rewrite(passwordName, at[2], at[3])
	}
	if query := strings.IndexByte(url, '?'); query >= 0 {
		for _, at := range syntax().pair.FindAllStringSubmatchIndex(url[query:], -1) {
			if name := url[query+at[2] : query+at[3]]; syntax().secretName.MatchString(name) {
				rewrite(name, query+at[4], query+at[5])
			}
		}
	}
	return result.String() + url[done:]
}
