// Package notice sends a run's notices by email and webhook. Package run decides
// what is due, and retries.
//
// It guarantees that no error holds a password or a webhook's URL, and that
// text from a script or its data cannot add a header, a recipient or a JSON key.
package notice

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Options say how notices are sent. With the zero value, each try fails and names the missing setting.
type Options struct {
	// SMTP is smtp://[user:password@]host[:port], which requires STARTTLS unless it ends in ?tls=none, or smtps://….
	SMTP     string
	MailFrom string
	// LinkBase is the URL at which people reach the web UI.
	LinkBase string
	// Webhooks holds the URL of each webhook that scripts may name.
	Webhooks map[string]string
	// TLS, unless nil, replaces the system's trust.
	TLS *tls.Config
}

// Sender sends notices. It is safe for concurrent use.
type Sender struct {
	options  Options
	server   *mailServer
	linkBase *url.URL
	client   *http.Client
}

// New checks the options. It makes no connection.
func New(options Options) (_ *Sender, err error) {
	s := &Sender{options: options, client: newWebhookClient(options.TLS)}
	if options.SMTP != "" {
		if s.server, err = newMailServer(options); err != nil {
			return nil, err
		}
	}
	if options.LinkBase != "" {
		if s.linkBase, err = parseHTTP(options.LinkBase); err != nil {
			return nil, fmt.Errorf("link_base: %w", err)
		}
		s.linkBase.User = nil
	}
	for _, name := range slices.Sorted(maps.Keys(options.Webhooks)) {
		if _, err := parseHTTP(options.Webhooks[name]); err != nil {
			return nil, fmt.Errorf("webhooks: %w", err)
		}
	}
	return s, nil
}

func parseHTTP(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("expected an http:// or https:// URL")
	}
	return parsed, nil
}

// Send is a run.Sender.
func (s *Sender) Send(ctx context.Context, notice run.Notice) error {
	content := newContent(notice)
	if s.linkBase != nil {
		content.Link = s.linkBase.JoinPath("keyspaces", content.Keyspace, "runs", strconv.Itoa(content.Run)).String()
	}
	return s.deliver(ctx, notice.To, content)
}

// Try sends a notice that is about no run, to show whether the options work.
func (s *Sender) Try(ctx context.Context, to script.Recipient, user string) error {
	now := time.Now().UTC()
	return s.deliver(ctx, to, &content{
		Version: contentVersion, ID: rand.Text(), Event: trial, Text: "This is a test of Runnel's notices", User: user, Started: now, Ended: now,
	})
}

func (s *Sender) deliver(ctx context.Context, to script.Recipient, content *content) error {
	if to.Webhook != "" {
		return s.post(ctx, to.Webhook, content)
	}
	if s.server == nil {
		return errors.New(`the process that tried to send it has no "smtp" setting`)
	}
	return s.server.send(ctx, to.Email, content)
}
