package script

import (
	"net/mail"
	"regexp"
	"slices"
	"strings"
)

// Occasion is how a run ended, as a script's "notify" spells it.
type Occasion string

// The occasions.
const (
	OnFailure Occasion = "failure"
	OnWaiting Occasion = "waiting"
	OnSuccess Occasion = "success"
)

// Recipient is someone to tell about a run: an email address or a webhook.
type Recipient struct {
	On    []Occasion `json:"on,omitempty"`
	Email string     `json:"email,omitempty"`
	// Webhook is a name from the settings. A webhook's URL is a secret, and a script is stored.
	Webhook string `json:"webhook,omitempty"`
}

type notifySettings struct {
	Span
	On      []Text `key:"on" single:"true" doc:"When to tell them: failure, waiting or success. By default failure and waiting."`
	Email   []Text `key:"email" single:"true" doc:"Email addresses."`
	Webhook []Text `key:"webhook" single:"true" doc:"Names of webhooks, whose URLs are in the settings."`
}

var webhookName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// readRecipients returns each recipient once, with all its occasions.
func readRecipients(notify *Value, reporter *Reporter) (recipients []Recipient) {
	if notify == nil {
		return nil
	}
	items := notify.Items
	if notify.Kind != List {
		items = []*Value{notify}
	}
	positions := map[[2]string]int{}
	for _, item := range items {
		var settings notifySettings
		Decode(item, &settings, reporter)
		occasions := settings.occasions(reporter)
		for _, each := range settings.recipients(reporter) {
			key := [2]string{each.Email, each.Webhook}
			if _, known := positions[key]; !known {
				positions[key], recipients = len(recipients), append(recipients, each)
			}
			recipient := &recipients[positions[key]]
			recipient.On = slices.Compact(slices.Sorted(slices.Values(append(recipient.On, occasions...))))
		}
	}
	return recipients
}

func (s *notifySettings) occasions(reporter *Reporter) (occasions []Occasion) {
	if len(s.On) == 0 {
		return []Occasion{OnFailure, OnWaiting}
	}
	known := []string{string(OnFailure), string(OnWaiting), string(OnSuccess)}
	for _, on := range s.On {
		if !slices.Contains(known, on.Value) {
			reporter.Errorf(on.Span, "notify: unknown occasion %q", on.Value).Hint = "the occasions are " + strings.Join(known, ", ")
		}
		occasions = append(occasions, Occasion(on.Value))
	}
	return occasions
}

func (s *notifySettings) recipients(reporter *Reporter) (recipients []Recipient) {
	for _, email := range s.Email {
		if address, err := mail.ParseAddress(email.Value); err != nil {
			reporter.Errorf(email.Span, "notify: %q is not one email address: %s", email.Value, strings.TrimPrefix(err.Error(), "mail: "))
		} else {
			recipients = append(recipients, Recipient{Email: strings.Trim((&mail.Address{Address: address.Address}).String(), "<>")})
		}
	}
	for _, webhook := range s.Webhook {
		if !webhookName.MatchString(webhook.Value) {
			reporter.Errorf(webhook.Span, "notify: a webhook is given by name, since its URL is a secret and scripts are stored").
				Hint = `write a name such as "ops", and give Runnel the setting --webhooks ops=URL`
		}
		recipients = append(recipients, Recipient{Webhook: webhook.Value})
	}
	if len(s.Email)+len(s.Webhook) == 0 {
		reporter.Errorf(s.Span, `notify: an entry needs "email" or "webhook"`)
	}
	return recipients
}
