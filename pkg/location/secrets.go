package location

import (
	"cmp"
	"encoding/json"
	"fmt"
	neturl "net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// keptKeyrings bounds the keyrings that hold secrets. The longest unused is forgotten first.
const keptKeyrings = 10_000

// WithKeyring returns a view of the same files that has the secrets which
// were concealed under a name, and no others but [Options.Credentials].
// It needs no closing.
func (f *Files) WithKeyring(name string) *Files {
	view := *f
	view.secrets.keyring = name
	return &view
}

// Conceal returns text as [Redact] does, fit to be stored, and remembers the
// secrets so that views with this keyring can still open the concealed URLs, and those made
// from them by filling in {parameters} or changing the path. Other processes
// need [Options.Credentials]. The result does not depend on the secrets, except
// that URLs which differ only in a query's secret are numbered to keep them
// apart: such a secret may be what selects the file.
func (f *Files) Conceal(text string) string {
	return hideSecrets(text, f.secrets.remember)
}

// secrets puts back what Conceal took out. A secret only ever goes to the
// server that it was given for, on behalf of the keyring that it was given to.
type secrets struct {
	keyring    string
	configured map[string]string

	mutex      *sync.Mutex
	remembered *lru.Cache[string, []rememberedURL] // by keyring, oldest first
}

func newSecrets(configured map[string]string) secrets {
	remembered, _ := lru.New[string, []rememberedURL](keptKeyrings) // It refuses only a size below 1.
	return secrets{configured: configured, mutex: new(sync.Mutex), remembered: remembered}
}

type rememberedURL struct {
	redacted string
	shape    string // redacted, without the names of its parameters
	marker   string
	values   map[string]string
}

func (s *secrets) remember(redacted string, values map[string]string) (marker string) {
	redacted = unescapeJSON(redacted)
	if at, err := parseAny(redacted); err == nil {
		redacted = at.String()
	}
	for name, value := range values {
		values[name] = unescapeJSON(value)
	}
	url := rememberedURL{redacted, syntax().parameter.ReplaceAllString(redacted, "{}"), hidden, values}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known, _ := s.remembered.Get(s.keyring)
	rivals := 0
	for i, other := range known {
		if other.shape != url.shape {
			continue
		}
		if sameQuerySecrets(other.values, values) {
			url.marker = other.marker
			s.remembered.Add(s.keyring, append(slices.Delete(known, i, i+1), url))
			return url.marker
		}
		rivals++
	}
	if rivals > 0 {
		url.marker = fmt.Sprintf("%s-%d", hidden, rivals+1)
	}
	s.remembered.Add(s.keyring, append(known, url))
	return url.marker
}

func sameQuerySecrets(a, b map[string]string) bool {
	for name, value := range a {
		if name != passwordName && b[name] != value {
			return false
		}
	}
	return true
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
	redacted := replaceSecrets(url, func(name, value string) string {
		if !isMarker(value) {
			return value
		}
		names = append(names, name)
		return hidden
	})
	complete := true
	url = replaceSecrets(url, func(name, value string) string {
		if isMarker(value) {
			value = cmp.Or(s.recall(redacted, name, value), s.lookUp(at, name, len(names) == 1))
			complete = complete && value != ""
		}
		return value
	})
	if !complete {
		return at, missingSecret(at, names)
	}
	return parseAny(url)
}

// recall looks for the same URL, then a template of it, then any URL of the
// same user and server. Among passwords the newest wins; among other secrets
// it does not guess.
func (s *secrets) recall(url, name, marker string) (secret string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known, _ := s.remembered.Get(s.keyring)
	for _, fits := range []func(redacted string) bool{
		func(redacted string) bool { return redacted == url },
		func(redacted string) bool { return fills(redacted, url) },
		func(redacted string) bool { return fills(origin(redacted), origin(url)) },
	} {
		for _, candidate := range slices.Backward(known) {
			value := candidate.values[name]
			switch {
			case value == "" || !fits(candidate.redacted):
			case name == passwordName:
				return value
			case candidate.marker != marker:
			case secret != "" && secret != value:
				return ""
			default:
				secret = value
			}
		}
		if secret != "" {
			break
		}
	}
	return secret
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
	var best, credential string
	for key, value := range s.configured {
		if covers(key, at) && len(key) > len(best) {
			best, credential = key, value
		}
	}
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
	prefix, err := parseAny(key)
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
