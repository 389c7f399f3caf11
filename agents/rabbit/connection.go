// Package rabbit publishes to and consumes from a RabbitMQ broker. No other package uses the AMQP client.
package rabbit

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

const (
	// openTimeout covers connecting and the first use of the connection, such as declaring a queue or publishing.
	openTimeout  = 10 * time.Second
	closeTimeout = time.Second
	// unsubscribeTimeout is short, because the process may be waiting to exit.
	unsubscribeTimeout = 5 * time.Second
)

// The client takes its options as positional flags. Calls spell each as one of these names, with ! if it is off.
const (
	autoAck    = true
	autoDelete = true
	durable    = true
	exclusive  = true
	global     = true
	immediate  = true
	internal   = true
	mandatory  = true
	multiple   = true
	noLocal    = true
	noWait     = true
	requeue    = true
)

var errNoAnswer = fmt.Errorf("no answer in %s", openTimeout)

// A connection is an AMQP connection with one channel. The client's calls take no context, so the only way to interrupt
// one is to close the socket.
type connection struct {
	settings config.AMQP
	socket   net.Conn
	client   *amqp.Connection
	channel  *amqp.Channel
}

// Check logs in to the broker, and changes nothing there.
func Check(ctx context.Context, settings config.AMQP) error {
	return withConnection(ctx, settings, func(*connection) error { return nil })
}

// withConnection calls use with a connection of its own, all within openTimeout.
func withConnection(ctx context.Context, settings config.AMQP, use func(*connection) error) error {
	conn, err := open(ctx, settings, use)
	if err != nil {
		return err
	}
	conn.close()
	return nil
}

// Address returns the broker's URL without its login.
func Address(settings config.AMQP) string {
	address, err := url.Parse(string(settings.URL))
	if err != nil {
		return "amqp.url"
	}
	return address.Scheme + "://" + address.Host
}

// open connects and calls firstUse, both within openTimeout. The caller closes the connection.
func open(ctx context.Context, settings config.AMQP, firstUse func(*connection) error) (*connection, error) {
	brokerURL, err := dialURL(settings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, openTimeout, errNoAnswer)
	defer cancel()

	conn := &connection{settings: settings}
	// Until stopWatching is called, the end of ctx closes the socket. It returns false if that has happened.
	stopWatching := func() bool { return true }
	dial := func(network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		conn.socket = socket
		stopWatching = context.AfterFunc(ctx, func() { _ = socket.Close() })
		return socket, nil
	}
	err = conn.logIn(brokerURL, dial)
	if err == nil {
		err = firstUse(conn)
	}
	interrupted := !stopWatching()
	if interrupted || (err != nil && ctx.Err() != nil) {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.close()
		return nil, explain(settings, err)
	}
	return conn, nil
}

// dialURL returns amqp.url with amqp.ca_file added as a parameter. Passing a tls.Config instead would make the client
// ignore the URL's other TLS parameters.
func dialURL(settings config.AMQP) (string, error) {
	if _, err := config.Authorities("amqp.ca_file", settings.CAFile); err != nil {
		return "", err
	}
	address, err := url.Parse(string(settings.URL))
	if err != nil {
		return "", unreadableURL()
	}
	if _, err := amqp.ParseURI(string(settings.URL)); err != nil {
		return "", unreadableURL()
	}
	if settings.CAFile != "" {
		query := address.Query()
		query.Set("cacertfile", settings.CAFile)
		address.RawQuery = query.Encode()
	}
	return address.String(), nil
}

// logIn opens the AMQP connection and its channel.
func (c *connection) logIn(brokerURL string, dial func(network, address string) (net.Conn, error)) error {
	client, err := amqp.DialConfig(brokerURL, amqp.Config{Properties: amqp.Table{"product": "coldgraph"}, Dial: dial})
	if err != nil {
		return err
	}
	c.client = client
	return c.openChannel()
}

// openChannel opens a new channel. That is also needed after any refusal, since the broker then closes the channel.
func (c *connection) openChannel() (err error) {
	c.channel, err = c.client.Channel()
	return err
}

// interruptAfter ends the connection after a time, unless the timer is stopped first.
func (c *connection) interruptAfter(timeout time.Duration) *time.Timer {
	return time.AfterFunc(timeout, func() { _ = c.socket.Close() })
}

// close waits up to closeTimeout for the broker's answer, which shows that it has seen every acknowledgement.
func (c *connection) close() {
	if c.socket == nil {
		return
	}
	defer c.socket.Close()
	if c.channel == nil {
		return
	}
	defer c.interruptAfter(closeTimeout).Stop()
	_ = c.channel.Close()
	_ = c.client.Close()
}

// whileOpen returns a context that also ends when the channel fails, with that failure as its cause.
func (c *connection) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	closed := c.channel.NotifyClose(make(chan *amqp.Error, 1))
	go func() {
		if cause := <-closed; cause != nil {
			cancel(explain(c.settings, cause))
		}
	}()
	return ctx, func() { cancel(nil) }
}
