package send

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"github.com/feedlatch/feedlatch/internal/lib/mailurl"
	"github.com/feedlatch/feedlatch/internal/netguard"
	"github.com/feedlatch/feedlatch/notifier/internal/format"
	"github.com/feedlatch/feedlatch/store/model"
)

// quitTimeout is how long a relay that has taken the mail gets to say goodbye.
const quitTimeout = time.Second

// A step is a part of an SMTP session, named for what the relay may refuse in it.
type step string

const (
	stepConnect   step = "the connection"
	stepLogin     step = "the user and password of smtp.url"
	stepSender    step = "the sender, smtp.from"
	stepRecipient step = "the recipient"
	stepMessage   step = "the message"
)

// A mismatch is something that we need and the relay lacks.
type mismatch string

func (m mismatch) Error() string { return string(m) }

const (
	errNoStartTLS mismatch = "the relay does not offer STARTTLS, without which nothing is sent; if it has a port for TLS, use smtps:// in smtp.url"
	errOnlyOAuth  mismatch = "the relay takes no password but only OAuth (XOAUTH2), which feedlatch cannot use; set smtp.url to another relay"
	errNoLogin    mismatch = "the relay offers neither PLAIN nor LOGIN for the password; if it needs none, take it out of smtp.url"
)

func (c Client) overSMTP(ctx context.Context, t *Target, m *format.Mail, now time.Time) Outcome {
	r := c.Relay
	// The rules may have changed since the webhook was set up.
	if err := r.rules.CheckMail(t.permit(), m.To.Domain); err != nil {
		return c.noReply(ctx, err, "relay")
	}
	msg, err := r.compose(m, c.UserAgent, now)
	if err != nil {
		return unrenderable(err)
	}
	reached, reply, err := r.submit(ctx, m.To, msg)
	if err == nil {
		return Outcome{Kind: Accepted, Attempt: model.Attempt{Code: 250, Reply: r.masker.Replace(reply)}}
	}
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return ofRefusal(reached, refusal.Code, r.masker.Replace(refusal.Msg))
	}
	if lack, ok := errors.AsType[mismatch](err); ok {
		return failure(Unavailable, lack.Error())
	}
	if _, ok := errors.AsType[textproto.ProtocolError](err); ok {
		// The error quotes the reply, in a form that the masker may not know.
		return failure(Unavailable, "the relay's reply is not SMTP; check the port in smtp.url")
	}
	o := c.noReply(ctx, err, "relay")
	if reached == stepMessage {
		o.Attempt.Error += "; the mail may have arrived, and a repeat has the same Message-ID"
	}
	return o
}

// submit hands one mail to the relay, on a connection of its own. It returns
// the step at which it ended, and after a success the relay's reply.
func (r Relay) submit(ctx context.Context, to mailurl.Address, msg io.WriterTo) (step, string, error) {
	conn, err := netguard.DialUnguarded(ctx, net.JoinHostPort(r.server.Host, r.server.Port))
	if err != nil {
		return stepConnect, "", err
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()

	client, err := r.greet(conn)
	if err != nil {
		return stepConnect, "", err
	}
	if err := r.logIn(client); err != nil {
		return stepLogin, "", err
	}
	if err := client.Mail("<" + r.from.String() + ">"); err != nil {
		return stepSender, "", err
	}
	if err := client.Rcpt("<" + to.String() + ">"); err != nil {
		return stepRecipient, "", err
	}
	reply, err := writeMessage(client, msg)
	if err == nil {
		// The relay has the mail, whatever becomes of the goodbye.
		_ = conn.SetDeadline(time.Now().Add(quitTimeout))
		_ = client.Quit()
	}
	return stepMessage, reply, err
}

// greet opens the session, and encrypts it.
func (r Relay) greet(conn net.Conn) (*smtp.Client, error) {
	if r.server.ImplicitTLS {
		conn = tls.Client(conn, r.tls)
	}
	client, err := smtp.NewClient(conn, r.server.Host)
	if err != nil {
		return nil, err
	}
	// Addresses are ASCII, and a mail marked SMTPUTF8 cannot be passed to a server without it.
	client.SkipSMTPUTF8(true)
	if err := client.Hello(r.from.Domain); err != nil || r.server.ImplicitTLS {
		return client, err
	}
	offered, _ := client.Extension("STARTTLS")
	switch {
	case offered:
		return client, client.StartTLS(r.tls)
	case r.needsTLS:
		return nil, errNoStartTLS
	}
	return client, nil
}

func (r Relay) logIn(client *smtp.Client) error {
	s := r.server
	_, list := client.Extension("AUTH")
	offered := strings.Fields(strings.ToUpper(list))
	switch {
	case s.User == "":
		return nil
	case slices.Contains(offered, "PLAIN"):
		return client.Auth(smtp.PlainAuth("", s.User, s.Password, s.Host, !r.needsTLS))
	case slices.Contains(offered, "LOGIN"):
		return client.Auth(smtp.LoginAuth(s.User, s.Password, s.Host, !r.needsTLS))
	case slices.Contains(offered, "XOAUTH2"):
		return errOnlyOAuth
	}
	return errNoLogin
}

func writeMessage(client *smtp.Client, msg io.WriterTo) (reply string, err error) {
	w, err := client.Data()
	if err != nil {
		return "", err
	}
	if _, err := msg.WriteTo(w); err != nil {
		return "", err
	}
	if err := w.Close(); err != nil {
		return "", err
	}
	if closer, ok := w.(*smtp.DataCloser); ok {
		reply = closer.ServerResponse()
	}
	return reply, nil
}
