package notice

import (
	"fmt"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
)

const (
	contentVersion = 1
	// maxListed bounds each list, since a run may have thousands of nodes and files.
	maxListed = 20
	// trial is the event of a notice that only tests the settings.
	trial script.Occasion = "test"
)

// content is what a notice says, and the body of a webhook.
type content struct {
	Version int             `json:"version"`
	ID      string          `json:"id"`
	Event   script.Occasion `json:"event"`
	// Text is one sentence, which is all that a chat service shows.
	Text        string              `json:"text"`
	Keyspace    string              `json:"keyspace"`
	Run         int                 `json:"run"`
	Link        string              `json:"link,omitempty"`
	Script      string              `json:"script"`
	User        string              `json:"user,omitempty"`
	Description string              `json:"description,omitempty"`
	RerunOf     int                 `json:"rerun_of,omitempty"`
	Started     time.Time           `json:"started"`
	Ended       time.Time           `json:"ended"`
	Gates       []string            `json:"gates,omitempty"`
	Failures    []failure           `json:"failures,omitempty"`
	Files       []run.PublishedFile `json:"files,omitempty"`
}

type failure struct {
	Node    string `json:"node"`
	Message string `json:"message"`
}

var verbs = map[script.Occasion]string{
	script.OnFailure: "failed", script.OnWaiting: "is waiting for approval", script.OnSuccess: "succeeded",
}

func newContent(notice run.Notice) *content {
	status := notice.Run
	c := &content{
		Version: contentVersion, ID: notice.Key, Event: notice.Occasion,
		Text:     fmt.Sprintf("Run %d of keyspace %s %s", status.Number, status.Keyspace, verbs[notice.Occasion]),
		Keyspace: status.Keyspace, Run: status.Number, Script: status.Script, User: status.User, Description: status.Description,
		RerunOf: status.RerunOf, Started: status.Started, Ended: status.Ended, Gates: status.Gates,
	}
	for _, n := range status.Nodes {
		if n.State == run.NodeFailed && len(c.Failures) < maxListed {
			c.Failures = append(c.Failures, failure{n.Name, n.Failure})
		}
		c.Files = append(c.Files, n.Files[:min(len(n.Files), maxListed-len(c.Files))]...)
	}
	return c
}

// letter returns the text of an email.
func (c *content) letter() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s.\n\n", c.Text)
	for _, line := range [][2]string{
		{"Link", c.Link}, {"Script", c.Script}, {"Started by", c.User}, {"Description", c.Description},
		{"Started", c.Started.Format(time.RFC3339)}, {"Ended", c.Ended.Format(time.RFC3339)}, {"To approve", strings.Join(c.Gates, ", ")},
	} {
		if line[1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", line[0], line[1])
		}
	}
	if c.RerunOf > 0 {
		fmt.Fprintf(&text, "Re-run of: run %d\n", c.RerunOf)
	}
	if c.Event != trial {
		fmt.Fprintf(&text, "Details and next step: runnel status %d --keyspace %s\n", c.Run, c.Keyspace)
	}
	for _, each := range c.Failures {
		fmt.Fprintf(&text, "\nNode %q failed: %s\n", each.Node, each.Message)
	}
	for _, file := range c.Files {
		fmt.Fprintf(&text, "Wrote: %s (%d rows)\n", file.URL, file.Rows)
	}
	return text.String()
}
