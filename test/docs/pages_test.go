package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { harness.Main(m) }

// page is a Markdown file, with its fenced blocks apart from its prose.
type page struct {
	path, prose string
	blocks      []block
}

type block struct{ language, text string }

var (
	fenced   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan = regexp.MustCompile("`([^`\n]+)`")
	link     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)`)
	notSlug  = regexp.MustCompile(`[^\pL\d_ -]`)
)

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	read := page{path: path, prose: fenced.ReplaceAllString(string(text), "")}
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		read.blocks = append(read.blocks, block{match[1], strings.ReplaceAll(match[2], "\\\n", "")})
	}
	return read
}

func (p page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func onEveryPage(t *testing.T, check func(*testing.T, page)) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(harness.Root(), pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(path[len(harness.Root())+1:], func(t *testing.T) {
				t.Parallel()
				check(t, readPage(t, path))
			})
		}
	}
}

func TestLinksResolve(t *testing.T) {
	onEveryPage(t, func(t *testing.T, p page) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, "code"), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err) && anchor != "" {
				assert.Contains(t, readPage(t, target).anchors(), anchor, match[1])
			}
		}
	})
}

func (p page) anchors() (slugs []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		slugs = append(slugs, strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return slugs
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, filepath.Join(harness.Root(), "README.md"))
	onEveryPage(t, func(t *testing.T, p page) {
		if filepath.Base(filepath.Dir(p.path)) == "docs" {
			assert.Contains(t, readme.prose, "(docs/"+p.name()+".md)")
		}
	})
}
