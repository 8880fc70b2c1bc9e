package node

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/script"
)

func (b *Builder) resolve(text script.Text) string {
	if !text.Present() {
		return ""
	}
	b.program.URLSpans = append(b.program.URLSpans, text.Span)
	url, err := location.Resolve(b.program.Script.Source.Directory, text.Value)
	if err != nil {
		b.Errorf(text.Span, "%v", err)
	}
	return url
}

// URL resolves the URL of a data file that the node reads.
func (b *Builder) URL(text script.Text) string {
	url := b.resolve(text)
	b.compiled.URLs = append(b.compiled.URLs, url)
	return url
}

// Destination resolves the URL, or the template for the URLs, that the node writes.
func (b *Builder) Destination(text script.Text) string {
	url := b.URL(text)
	if url != "" {
		if err := location.Writable(url); err != nil {
			b.Errorf(text.Span, "%v", err)
		}
	}
	b.compiled.Destination = url
	return url
}

// Attachment returns the text of a file that is part of the script, such as
// code or criteria. A run stores it, so later edits cannot reach that run.
func (b *Builder) Attachment(text script.Text) (content string, found bool) {
	url, source := b.resolve(text), b.program.Script.Source
	if url == "" {
		return "", false
	}
	if content, found = source.Attachments[url]; !found {
		fetched, err := b.fetch(url)
		if err != nil {
			b.Errorf(text.Span, "%v", err)
			return "", false
		}
		if source.Attachments == nil {
			source.Attachments = map[string]string{}
		}
		content = strings.TrimPrefix(string(fetched), "\uFEFF")
		source.Attachments[url] = content
	}
	b.DependOn(content)
	return content, true
}

func (b *Builder) fetch(url string) ([]byte, error) {
	if b.options.Fetch == nil {
		return nil, fmt.Errorf("%s was not stored with the script", url)
	}
	content, err := b.options.Fetch(url)
	if err == nil && !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", url)
	}
	return content, err
}
