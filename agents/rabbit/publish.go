package rabbit

import (
	"context"
	"fmt"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

// The limits on perishable messages that nobody reads. The publisher enforces them, because arguments on the queue
// would clash with the declarations of other clients.
const (
	perishableTTL = 7 * 24 * time.Hour
	MaxUnread     = 10000
)

// A Message is a body on its way to a queue.
type Message struct {
	Route Route
	Body  []byte
	// Perishable says that the queue may have no reader, and must not grow for ever.
	Perishable bool
}

// Publish returns nil once the broker has confirmed that the message is stored. Messages are few, so each has a
// connection of its own, and no state outlives a failure.
func Publish(ctx context.Context, settings config.AMQP, message Message) error {
	return withConnection(ctx, settings, func(conn *connection) error {
		err := conn.publish(message)
		if err != nil && !conn.client.IsClosed() {
			return refusal{err}
		}
		return err
	})
}

func (c *connection) publish(message Message) error {
	waiting, err := c.declare(message.Route)
	if err != nil {
		return err
	}
	publishing := amqp.Publishing{Body: message.Body, DeliveryMode: amqp.Persistent}
	if message.Perishable {
		// An expired message goes to the dead-letter exchange, if there is one, and would only pile up behind that.
		if c.settings.DeadLetterExchange == "" {
			publishing.Expiration = strconv.FormatInt(perishableTTL.Milliseconds(), 10)
		}
		if err := c.makeRoom(message.Route.Queue, waiting); err != nil {
			return err
		}
	}
	return c.publishConfirmed(message.Route, publishing)
}

// makeRoom drops the oldest messages of a queue that one more would take past MaxUnread.
func (c *connection) makeRoom(queue string, waiting int) error {
	// Dropping two for each one that is added also shortens a queue that is over the limit already.
	const maxDropped = 2
	excess := waiting + 1 - MaxUnread
	for range min(excess, maxDropped) {
		if _, _, err := c.channel.Get(queue, autoAck); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) publishConfirmed(route Route, publishing amqp.Publishing) error {
	// This puts the channel into confirm mode, and waits until the broker has agreed.
	if err := c.channel.Confirm(!noWait); err != nil {
		return err
	}
	exchange := c.settings.Exchange
	key := route.Keys[0]
	confirmation, err := c.channel.PublishWithDeferredConfirm(exchange, key, !mandatory, !immediate, publishing)
	if err != nil {
		return err
	}
	if !confirmation.Wait() {
		return fmt.Errorf("%w for the queue %s", errNotConfirmed, route.Queue)
	}
	return nil
}
