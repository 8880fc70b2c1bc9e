package location

import (
	"encoding/json"
	"fmt"
	neturl "net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Conceal returns text as [Redact] does, fit to be stored, and remembers the
// secrets so that this Files can still open the concealed URLs, and those made
// from them by filling in {parameters} or changing the path. Other processes
// need [Options.Credentials]. The result does not depend on the secrets.
func (f *Files) Conceal(text string) string {
	return hideSecrets(text, f.secrets.remember)
}

// secrets puts back what Conceal took out. A secret only ever goes to the
// server that it was given for.
type secrets struct {
	configured map[string]string

	mutex      sync.Mutex
	remembered []rememberedURL // oldest first
}

type rememberedURL struct {
	concealed string
	values    map[string]string
}

func (s *secrets) remember(concealed string, values map[string]string) {
	concealed = unescapeJSON(concealed)
	if at, err := parse(concealed); err == nil {
		concealed = at.String()
	}
	for name, value := range values {
		values[name] = unescapeJSON(value)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.remembered = slices.DeleteFunc(s.remembered, func(r rememberedURL) bool { return r.concealed == concealed })
	s.remembered = append(s.remembered, rememberedURL{concealed, values})
}

func unescapeJSON(text string) string {
	var plain string
	if !strings.Contains(text, `\`) || json.Unmarshal([]byte(`"`+text+`"`), &plain) != nil {
		return text
	}
	return plain
}

// restore returns the address with its secrets in place.
func (s *secrets) restore(at address) (address, error) {
	url := at.String()
	if !strings.Contains(url, hidden) {
		return at, nil
	}
	var names []string
	replaceSecrets(url, func(name, value string) string {
		if value == hidden {
			names = append(names, name)
		}
		return value
	})
	values := map[string]string{}
	for _, name := range names {
		if values[name] = s.recall(url, name); values[name] == "" {
			values[name] = s.lookUp(at, name, len(names) == 1)
		}
		if values[name] == "" {
			return at, missingSecret(at, names)
		}
	}
	return parse(replaceSecrets(url, func(name, value string) string {
		if value == hidden {
			return values[name]
		}
		return value
	}))
}

// recall prefers the same URL, then a template of it, then the newest URL of the same user and server.
func (s *secrets) recall(url, name string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, fits := range []func(concealed string) bool{
		func(concealed string) bool { return concealed == url },
		func(concealed string) bool { return fills(concealed, url) },
		func(concealed string) bool { return fills(origin(concealed), origin(url)) },
	} {
		for _, candidate := range slices.Backward(s.remembered) {
			if candidate.values[name] != "" && fits(candidate.concealed) {
				return candidate.values[name]
			}
		}
	}
	return ""
}

// fills reports whether text is template with its {parameters} filled in.
func fills(template, text string) bool {
	literals := syntax().parameter.Split(template, -1)
	if len(literals) == 1 {
		return template == text
	}
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	matched, _ := regexp.MatchString("^"+strings.Join(literals, ".*")+"$", text)
	return matched
}

// origin returns a URL up to the end of its host and port.
func origin(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		rest = rest[:end]
	}
	return scheme + "://" + rest
}

// lookUp takes a secret from the longest key of the credentials setting that covers the address.
func (s *secrets) lookUp(at address, name string, alone bool) string {
	var best string
	for key := range s.configured {
		if covers(key, at) && len(key) > len(best) {
			best = key
		}
	}
	credential := s.configured[best]
	for pair := range strings.SplitSeq(strings.TrimPrefix(credential, "?"), "&") {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	switch {
	case !alone:
		return ""
	case name == passwordName:
		return strings.ReplaceAll(neturl.QueryEscape(credential), "+", "%20")
	}
	return credential
}

// covers compares whole hosts, so that a key for example.com is never sent to example.com.test.
func covers(key string, at address) bool {
	server := at.server()
	if !strings.Contains(key, "://") {
		return strings.EqualFold(key, server.Host) || strings.EqualFold(key, server.Hostname())
	}
	prefix, err := parse(key)
	if err != nil || prefix.scheme != at.scheme {
		return false
	}
	wanted := prefix.server()
	return strings.EqualFold(wanted.Host, server.Host) && strings.HasPrefix(at.path, prefix.path) &&
		(wanted.User == nil || wanted.User.Username() == server.User.Username())
}

func missingSecret(at address, names []string) error {
	example := "<" + names[0] + ">"
	if len(names) > 1 {
		example = strings.Join(names, "=…&") + "=…"
	}
	return fmt.Errorf(`%s: the secret in this URL is not stored with a run; give it to this process in the "credentials" setting, as {"%s://%s": "%s"}`,
		Redact(at.String()), at.scheme, at.server().Host, example)
}
