package notice_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/runnel-etl/runnel/internal/notice"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const awkward = "März \"close\"\r\nBcc: eve@example.com\r\n.\r\nRCPT TO:<eve@example.com>"

func failedRun(to script.Recipient) run.Notice {
	return run.Notice{Key: "abc-2-failure-0", To: to, Occasion: script.OnFailure, Run: &run.Status{
		Summary: run.Summary{Ref: run.Ref{Keyspace: "close", Number: 7}, Description: awkward},
		Nodes:   []run.NodeStatus{{Name: "load", State: run.NodeFailed, Failure: "line 3 is bad"}},
	}}
}

func send(ctx context.Context, t *testing.T, options notice.Options, to script.Recipient) error {
	t.Helper()
	options.MailFrom, options.LinkBase = "Runnel <runnel@example.com>", "https://runnel.example.com/ui/"
	sender, err := notice.New(options)
	require.NoError(t, err)
	return sender.Send(ctx, failedRun(to))
}

// mailSession knows the user ann, and refuses the addresses nobody@ and busy@.
type mailSession struct{ received chan<- string }

func (mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if user != "ann" || password != "p@ss" {
			return smtp.ErrAuthFailed
		}
		s.received <- "authenticated"
		return nil
	}), nil
}
func (mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (mailSession) Reset()                               {}
func (mailSession) Logout() error                        { return nil }

func (s mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code := map[string]int{"nobody@example.com": 550, "busy@example.com": 451}[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "no"}
	}
	s.received <- to
	return nil
}

func (s mailSession) Data(from io.Reader) error {
	data, err := io.ReadAll(from)
	s.received <- string(data)
	return err
}

// serveMail starts a server that speaks "plain", "starttls" or "tls".
func serveMail(t *testing.T, security string) (address string, trust *tls.Config, received chan string) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	received = make(chan string, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mailSession{received}, nil }))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	switch config := (&tls.Config{Certificates: certified.TLS.Certificates}); security {
	case "starttls":
		server.TLSConfig = config
	case "tls":
		listener = tls.NewListener(listener, config)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String(), certified.Client().Transport.(*http.Transport).TLSClientConfig, received
}

func TestEmail(t *testing.T) {
	for security, template := range map[string]string{
		"plain": "smtp://HOST?tls=none", "starttls": "smtp://ann:p%40ss@HOST", "tls": "smtps://ann:p%40ss@HOST",
	} {
		t.Run(security, func(t *testing.T) {
			address, trust, received := serveMail(t, security)
			options := notice.Options{SMTP: strings.Replace(template, "HOST", address, 1), TLS: trust}
			require.NoError(t, send(t.Context(), t, options, script.Recipient{Email: "bob@example.com"}))
			if security != "plain" {
				assert.Equal(t, "authenticated", <-received)
			}
			assert.Equal(t, "bob@example.com", <-received)
			message, err := mail.ReadMessage(strings.NewReader(<-received))
			require.NoError(t, err)
			assert.Empty(t, received)
			assert.Equal(t, "Run 7 of keyspace close failed", message.Header.Get("Subject"))
			assert.Contains(t, message.Header.Get("Message-ID"), "abc-2-failure-0")
			assert.Empty(t, message.Header.Get("Bcc"))
			body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
			require.NoError(t, err)
			for _, want := range []string{awkward, "https://runnel.example.com/ui/keyspaces/close/runs/7", "line 3 is bad", "runnel status 7 --keyspace close"} {
				assert.Contains(t, string(body), want)
			}
		})
	}
}

func TestEmailFailures(t *testing.T) {
	plain, _, leaked := serveMail(t, "plain")
	secure, trust, _ := serveMail(t, "starttls")
	implicit, _, _ := serveMail(t, "tls")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	for name, c := range map[string]struct {
		options notice.Options
		to      string
		forGood bool
	}{
		"no setting":       {notice.Options{}, "bob", false},
		"no STARTTLS":      {notice.Options{SMTP: "smtp://ann:hunter2@" + plain}, "bob", false},
		"untrusted":        {notice.Options{SMTP: "smtp://" + secure}, "bob", false},
		"smtps, untrusted": {notice.Options{SMTP: "smtps://" + implicit}, "bob", false},
		"smtps, no TLS":    {notice.Options{SMTP: "smtps://ann:hunter2@" + plain, TLS: trust}, "bob", false},
		"wrong password":   {notice.Options{SMTP: "smtp://ann:hunter2@" + secure, TLS: trust}, "bob", false},
		"silent":           {notice.Options{SMTP: "smtp://" + silent.Addr().String()}, "bob", false},
		"busy":             {notice.Options{SMTP: "smtp://" + secure, TLS: trust}, "busy", false},
		"no such user":     {notice.Options{SMTP: "smtp://" + secure, TLS: trust}, "nobody", true},
	} {
		patience := time.Minute
		if name == "silent" {
			patience = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := send(ctx, t, c.options, script.Recipient{Email: c.to + "@example.com"})
		cancel()
		require.Error(t, err, name)
		assert.Equal(t, c.forGood, errors.Is(err, run.ErrUndeliverable), name)
		assert.NotContains(t, err.Error(), "hunter2", name)
	}
	assert.Empty(t, leaked)
}

func TestWebhook(t *testing.T) {
	codes := make(chan int, 1)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var body map[string]any
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&body))
		assert.Equal(t, "abc-2-failure-0", request.Header.Get("Idempotency-Key"))
		assert.Subset(t, body, map[string]any{
			"event": "failure", "description": awkward, "link": "https://runnel.example.com/ui/keyspaces/close/runs/7",
		})
		reply.Header().Set("Location", "/elsewhere")
		reply.WriteHeader(<-codes)
	}))
	options, to := notice.Options{Webhooks: map[string]string{"ops": server.URL + "/hunter2"}}, script.Recipient{Webhook: "ops"}
	for code, want := range map[int][2]bool{204: {false, false}, 503: {true, false}, 429: {true, false}, 404: {true, true}, 302: {true, true}} {
		codes <- code
		err := send(t.Context(), t, options, to)
		assert.Equal(t, want, [2]bool{err != nil, errors.Is(err, run.ErrUndeliverable)}, code)
	}
	server.Close()
	err := send(t.Context(), t, options, to)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	assert.ErrorContains(t, send(t.Context(), t, options, script.Recipient{Webhook: "other"}), `no "other"`)
}

func TestBadSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, options := range []notice.Options{
		{SMTP: "smtp://ann:hunter2@mail.example.com"},
		{SMTP: "smtp://ann:hunter2@mail.example.com?tls=none", MailFrom: "a@example.com"},
		{SMTP: "smtp://ann:hunter2/@mail.example.com", MailFrom: "a@example.com"},
		{SMTP: "imap://ann:hunter2@mail.example.com", MailFrom: "a@example.com"},
		{Webhooks: map[string]string{"ops": "example.com/hunter2"}},
		{LinkBase: "example.com"},
	} {
		_, err := notice.New(options)
		require.Error(t, err, options)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnEmailThatIsGivenUpHangsUp(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	trust := certified.Client().Transport.(*http.Transport).TLSClientConfig
	for _, scheme := range []string{"smtp", "smtps"} {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		ctx, giveUp := context.WithCancel(t.Context())
		sent := make(chan error, 1)
		go func() {
			options := notice.Options{SMTP: scheme + "://" + silent.Addr().String(), TLS: trust, MailFrom: "a@example.com"}
			sender, err := notice.New(options)
			if assert.NoError(t, err) {
				sent <- sender.Send(ctx, failedRun(script.Recipient{Email: "bob@example.com"}))
			}
		}()
		connection, err := silent.Accept()
		require.NoError(t, err)
		require.NoError(t, connection.SetDeadline(time.Now().Add(10*time.Second)))
		if scheme == "smtps" {
			secured := tls.Server(connection, &tls.Config{Certificates: certified.TLS.Certificates})
			require.NoError(t, secured.Handshake())
			connection = secured
		}
		giveUp()
		_, err = io.ReadAll(connection)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, scheme)
		require.ErrorContains(t, <-sent, "did not answer", scheme)
		_, _ = connection.Close(), silent.Close()
	}
}
