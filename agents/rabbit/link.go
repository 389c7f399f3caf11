// Package rabbit publishes to and consumes from a RabbitMQ broker. It alone uses the AMQP client.
package rabbit

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	// callLimit is for connecting, and then for declaring or publishing.
	callLimit  = 10 * time.Second
	closeLimit = time.Second
)

var errSilent = fmt.Errorf("no answer in %s", callLimit)

// A link is one connection with one channel. The client's calls take no context, so they are ended by closing the socket.
type link struct {
	settings   config.AMQP
	socket     net.Conn
	connection *amqp.Connection
	channel    *amqp.Channel
}

// Check logs in to the broker, and changes nothing there.
func Check(ctx context.Context, settings config.AMQP) error {
	l, err := open(ctx, settings, func(*link) error { return nil })
	if err == nil {
		l.close()
	}
	return err
}

// Address names the broker without its login.
func Address(settings config.AMQP) string {
	address, err := url.Parse(string(settings.URL))
	if err != nil {
		return "amqp.url"
	}
	return address.Scheme + "://" + address.Host
}

// open connects and calls first, within one time limit. The caller closes the link.
func open(ctx context.Context, settings config.AMQP, first func(*link) error) (*link, error) {
	address, err := dialURL(settings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callLimit, errSilent)
	defer cancel()
	l, keep := &link{settings: settings}, func() bool { return true }
	l.connection, err = amqp.DialConfig(address, amqp.Config{
		Properties: amqp.Table{"product": "coldgraph"},
		Dial: func(network, address string) (socket net.Conn, err error) {
			if socket, err = new(net.Dialer).DialContext(ctx, network, address); err == nil {
				l.socket, keep = socket, context.AfterFunc(ctx, func() { _ = socket.Close() })
			}
			return socket, err
		},
	})
	if err == nil {
		l.channel, err = l.connection.Channel()
	}
	if err == nil {
		err = first(l)
	}
	if !keep() || (err != nil && ctx.Err() != nil) {
		err = context.Cause(ctx)
	}
	if err != nil {
		l.close()
		return nil, explain(settings, err)
	}
	return l, nil
}

// dialURL passes the authority in the URL, so that the client's other TLS parameters there still count.
func dialURL(settings config.AMQP) (string, error) {
	if _, err := config.Authorities("amqp.ca_file", settings.CAFile); err != nil {
		return "", err
	}
	address, err := url.Parse(string(settings.URL))
	if err == nil {
		_, err = amqp.ParseURI(string(settings.URL))
	}
	if err != nil { // its text may hold the password
		return "", usererror.Invalid("amqp.url", "the AMQP client cannot read it",
			"write it as amqp://user:password@host:5672/vhost")
	}
	if settings.CAFile != "" {
		query := address.Query()
		query.Set("cacertfile", settings.CAFile)
		address.RawQuery = query.Encode()
	}
	return address.String(), nil
}

// close waits for the broker's answer, which shows that it has seen every acknowledgement.
func (l *link) close() {
	if l.socket == nil {
		return
	}
	defer l.socket.Close()
	defer time.AfterFunc(closeLimit, func() { _ = l.socket.Close() }).Stop()
	if l.channel != nil {
		_ = l.channel.Close()
		_ = l.connection.Close()
	}
}

func explain(settings config.AMQP, cause error) error {
	mend := "start it, or correct amqp.url"
	refusal, _ := errors.AsType[*amqp.Error](cause)
	switch {
	case errors.Is(cause, amqp.ErrCredentials):
		mend = "correct the user and the password in amqp.url"
	case errors.Is(cause, amqp.ErrVhost), refusal != nil && refusal.Code == amqp.NotAllowed:
		mend = "correct the virtual host at the end of amqp.url, or give the user access to it"
	case refusal != nil && refusal.Code == amqp.AccessRefused:
		mend = "let the user configure, write and read the exchange and the queues"
	case errors.As(cause, new(*tls.CertificateVerificationError)):
		mend = "set amqp.ca_file to the authority that signed its certificate, and use a name that the certificate holds"
	case errors.As(cause, new(tls.RecordHeaderError)):
		mend = "use amqps:// with the broker's TLS port, which is usually 5671"
	case errors.Is(cause, errSilent), errors.Is(cause, context.DeadlineExceeded):
		mend = "check amqp.url, and whether the broker has a memory or disk alarm"
	}
	return fmt.Errorf("cannot use the broker at %s (%w); %s", Address(settings), cause, mend)
}
