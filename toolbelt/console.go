package toolbelt

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/runnel-etl/runnel/pkg/location"
	"golang.org/x/term"
)

// console is standard error. It hides credentials in all that passes through
// it, and keeps a live panel below the other output. It is safe for concurrent use.
type console struct {
	mutex      sync.Mutex
	out        io.Writer
	panelLines int
}

func newConsole(out io.Writer) *console { return &console{out: out} }

func (c *console) Write(text []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	_, err := io.WriteString(c.out, c.erasePanel()+printable(location.Redact(string(text)), "\n\t"))
	return len(text), err
}

func (c *console) erasePanel() string {
	if c.panelLines == 0 {
		return ""
	}
	defer func() { c.panelLines = 0 }()
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", c.panelLines)
}

// size returns the terminal's size, or zeros if this is no terminal that can redraw.
func (c *console) size() (width, height int) {
	if file, is := c.out.(*os.File); is && os.Getenv("TERM") != "dumb" {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0), max(height, 0)
}

func (c *console) isTerminal() bool {
	width, _ := c.size()
	return width > 0
}

// showPanel replaces the live panel. Lines are cut short, since a wrapped one could not be erased.
func (c *console) showPanel(lines []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	width, _ := c.size()
	text := c.erasePanel()
	for _, line := range lines {
		text += fmt.Sprintf("%.*s\n", max(width-1, 0), line)
	}
	c.panelLines = len(lines)
	_, _ = io.WriteString(c.out, text)
}

// printable escapes control characters, other than those allowed, so that data cannot drive a terminal.
func printable(text, allowed string) string {
	var safe strings.Builder
	for _, character := range text {
		if unicode.IsControl(character) && !strings.ContainsRune(allowed, character) {
			safe.WriteString(strings.Trim(strconv.QuoteRune(character), "'"))
		} else {
			safe.WriteRune(character)
		}
	}
	return safe.String()
}
