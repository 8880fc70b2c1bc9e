package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// sourceVersion is the format of a stored Source.
const sourceVersion = 1

// Source is all that a run stores so that any daemon can load the same script.
// It survives a trip through JSON without loss.
type Source struct {
	// URL names the script in diagnostics; its suffix chooses JSON or YAML.
	URL  string
	Text string
	// Parameters holds strings, numbers, bools, lists of strings and Untyped.
	Parameters map[string]any
	// Substituted means that Text has its parameters in place, so that its braces are only text.
	// If the script declares them, only URLs with credentials have, and their parameters may be gone.
	Substituted bool
	// Directory is what relative paths resolve against.
	Directory string
	// Attachments holds the files that the script refers to, by URL.
	Attachments map[string]string
}

type storedSource struct {
	Version     int                  `json:"version"`
	URL         exactText            `json:"url"`
	Text        exactText            `json:"text"`
	Parameters  map[string]any       `json:"parameters,omitempty"`
	Untyped     map[string]exactText `json:"untyped,omitempty"`
	Substituted bool                 `json:"substituted,omitempty"`
	Directory   exactText            `json:"directory,omitempty"`
	Attachments map[string]exactText `json:"attachments,omitempty"`
}

// MarshalJSON implements json.Marshaler. Equal sources give equal bytes.
func (s Source) MarshalJSON() ([]byte, error) {
	stored := storedSource{
		Version: sourceVersion, URL: exactText(s.URL), Text: exactText(s.Text), Directory: exactText(s.Directory),
		Substituted: s.Substituted,
	}
	for name, value := range s.Parameters {
		if text, untyped := value.(Untyped); untyped {
			put(&stored.Untyped, name, exactText(text))
		} else {
			put(&stored.Parameters, name, value)
		}
	}
	for url, text := range s.Attachments {
		put(&stored.Attachments, url, exactText(text))
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler. Numbers come back as json.Number.
func (s *Source) UnmarshalJSON(data []byte) error {
	var stored storedSource
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return fmt.Errorf("reading a stored script: %w", err)
	}
	if stored.Version != sourceVersion {
		return fmt.Errorf("the stored script has format %d, and this version of Runnel reads format %d", stored.Version, sourceVersion)
	}
	*s = Source{
		URL: string(stored.URL), Text: string(stored.Text), Directory: string(stored.Directory), Parameters: stored.Parameters,
		Substituted: stored.Substituted,
	}
	for name, text := range stored.Untyped {
		put(&s.Parameters, name, any(Untyped(text)))
	}
	for url, text := range stored.Attachments {
		put(&s.Attachments, url, string(text))
	}
	return nil
}

// put stores into a map that stays nil until it is needed.
func put[T any](into *map[string]T, key string, value T) {
	if *into == nil {
		*into = map[string]T{}
	}
	(*into)[key] = value
}

// exactText is a string that keeps its bytes in JSON even if they are not
// UTF-8, which encoding/json would replace.
type exactText string

type encodedText struct {
	Bytes []byte `json:"base64"`
}

func (t exactText) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(encodedText{[]byte(t)})
}

func (t *exactText) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var encoded encodedText
	err := json.Unmarshal(data, &encoded)
	*t = exactText(encoded.Bytes)
	return err
}
