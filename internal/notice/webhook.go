package notice

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/runnel-etl/runnel/pkg/run"
)

func newWebhookClient(trust *tls.Config) *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: trust, DisableKeepAlives: true},
		// A redirect would turn the POST into a GET, whose success would say nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s *Sender) post(ctx context.Context, name string, content *content) error {
	address, known := s.options.Webhooks[name]
	if !known {
		return fmt.Errorf(`the process that tried to send it has no %q in its "webhooks" setting`, name)
	}
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", content.ID)
	reply, err := s.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer reply.Body.Close()
	refusal := fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	switch code := reply.StatusCode; {
	case code/100 == 2:
		return nil
	case code >= 500 || code == http.StatusRequestTimeout || code == http.StatusConflict || code == http.StatusTooManyRequests:
		return refusal
	}
	return fmt.Errorf("%w: %w", run.ErrUndeliverable, refusal)
}

func withoutURL(err error) error {
	if wrapped, is := errors.AsType[*url.Error](err); is {
		return wrapped.Err
	}
	return err
}
