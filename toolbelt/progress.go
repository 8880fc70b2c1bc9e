package toolbelt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
)

// plainInterval is how often a running node gets a line when there is no terminal.
const plainInterval = 10 * time.Second

// progress shows a run as it goes: a live table on a terminal, and otherwise a line per change.
type progress struct {
	console *console
	printed map[string]printedNode
	// setbacks has the nodes whose trouble has been told.
	setbacks map[string]bool
}

type printedNode struct {
	state run.NodeState
	at    time.Time
}

func newProgress(console *console) *progress {
	return &progress{console: console, printed: map[string]printedNode{}, setbacks: map[string]bool{}}
}

func (p *progress) show(status *run.Status) {
	for _, node := range status.Nodes {
		if setback := describeSetback(node); setback != "" && !p.setbacks[node.Name] {
			p.setbacks[node.Name] = true
			fmt.Fprintln(p.console, setback)
		}
	}
	if _, height := p.console.size(); height > 0 {
		p.showPanel(status, height)
		return
	}
	for _, node := range status.Nodes {
		last := p.printed[node.Name]
		due := node.State == run.NodeRunning && time.Since(last.at) >= plainInterval
		if node.State != run.NodePending && (node.State != last.state || due) {
			p.printed[node.Name] = printedNode{node.State, time.Now()}
			fmt.Fprintf(p.console, "%s: %s, %s batches, %s rows read\n", node.Name, nodeState(node), batches(node), count(node.Rows))
		}
	}
}

func (p *progress) showPanel(status *run.Status, height int) {
	const otherLines = 3
	nodes := status.Nodes
	if room := max(height-otherLines, 1); len(nodes) > room {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(node run.NodeStatus) bool { return node.State != run.NodeRunning })
		nodes = nodes[:min(len(nodes), room)]
	}
	var text strings.Builder
	fmt.Fprintln(&text, headline(status.Summary))
	_ = nodeTable(nodes).print(&text)
	p.console.showPanel(strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"))
}

func (p *progress) end() { p.console.showPanel(nil) }

// describeSetback says what a running node could not reach, which otherwise only a daemon's log tells until it fails.
func describeSetback(node run.NodeStatus) string {
	if node.State != run.NodeRunning || node.Reason == "" {
		return ""
	}
	return fmt.Sprintf("Node %q: %s", node.Name, node.Reason)
}
