package notice

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/wneessen/go-mail"
)

// The ports for submitting mail, with STARTTLS and with TLS from the start.
const (
	submissionPort    = 587
	submissionTLSPort = 465
)

var errSMTP = errors.New("smtp: expected smtp://[user:password@]host[:port][?tls=none] or smtps://[user:password@]host[:port]")

type mailServer struct {
	host, from string
	// implicitTLS, unless nil, is spoken from the start of a connection.
	implicitTLS *tls.Config
	options     []mail.Option
}

func newMailServer(options Options) (*mailServer, error) {
	address, err := url.Parse(options.SMTP)
	if err != nil || address.Hostname() == "" {
		return nil, errSMTP
	}
	if err := mail.NewMsg().From(options.MailFrom); err != nil {
		return nil, errors.New(`with "smtp" set, "mail_from" (--mail-from or RUNNEL_MAIL_FROM) must be the email address that notices come from`)
	}
	s := &mailServer{host: address.Hostname(), from: options.MailFrom}
	trust := cmp.Or(options.TLS, new(tls.Config)).Clone()
	trust.ServerName = s.host
	port := submissionPort
	switch address.Scheme + "?" + address.RawQuery {
	case "smtp?":
		s.options = append(s.options, mail.WithTLSPolicy(mail.TLSMandatory))
	case "smtp?tls=none":
		if s.options = append(s.options, mail.WithTLSPolicy(mail.NoTLS)); address.User != nil {
			return nil, errors.New("smtp: a password is not sent without TLS")
		}
	case "smtps?":
		// The dialer speaks TLS. With this policy the library finds that out, as it must before it sends a password.
		s.options, s.implicitTLS, port = append(s.options, mail.WithTLSPolicy(mail.TLSOpportunistic)), trust, submissionTLSPort
	default:
		return nil, errSMTP
	}
	if address.Port() != "" {
		port, _ = strconv.Atoi(address.Port()) // The client checks its range.
	}
	s.options = append(s.options, mail.WithPort(port), mail.WithTLSConfig(trust))
	if password, _ := address.User.Password(); address.User != nil {
		s.options = append(s.options,
			mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(address.User.Username()), mail.WithPassword(password))
	}
	if _, err := mail.NewClient(s.host, s.options...); err != nil {
		return nil, fmt.Errorf("smtp: %w", err)
	}
	return s, nil
}

func (s *mailServer) send(ctx context.Context, to string, content *content) error {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(s.from), message.To(to)); err != nil {
		return fmt.Errorf("%w: %w", run.ErrUndeliverable, err)
	}
	message.Subject(content.Text)
	// Mailboxes drop a second message with the same id.
	message.SetMessageIDWithValue(content.ID + "@runnel.invalid")
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, content.letter())

	err := s.submit(ctx, message)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the mail server did not answer: %w", ctx.Err())
	}
	return err
}

// dialerUntil makes connections that end with life. The library would wait for a greeting
// for ever, and then send a message that has been given up, and perhaps sent again.
func (s *mailServer) dialerUntil(life context.Context) mail.DialContextFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(life, func() { _ = connection.Close() })
		if s.implicitTLS != nil {
			return tls.Client(connection, s.implicitTLS), nil
		}
		return connection, nil
	}
}

func (s *mailServer) submit(ctx context.Context, message *mail.Msg) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := mail.NewClient(s.host, append(slices.Clip(s.options), mail.WithDialContextFunc(s.dialerUntil(ctx)))...)
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, message)
	if message.IsDelivered() {
		return nil // A failure to say goodbye is no reason to send it again.
	}
	if refusal, is := errors.AsType[*mail.SendError](err); is && refusal.ErrorCode() >= 500 {
		return fmt.Errorf("%w: %w", run.ErrUndeliverable, err)
	}
	return err
}
