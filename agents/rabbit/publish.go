package rabbit

import (
	"context"
	"errors"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

// The limits on perishable messages that nobody reads. They cannot be arguments of the queue, which others declare too.
const (
	shelfLife = 7 * 24 * time.Hour
	MaxUnread = 10000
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
	l, err := open(ctx, settings, func(l *link) error { return l.publish(message) })
	if err == nil {
		l.close()
	}
	return err
}

func (l *link) publish(message Message) error {
	waiting, err := l.declare(message.Route)
	if err != nil {
		return err
	}
	publishing := amqp.Publishing{Body: message.Body, DeliveryMode: amqp.Persistent}
	if message.Perishable {
		// What expires goes to the dead-letter exchange, and would only pile up behind that.
		if l.settings.DeadLetterExchange == "" {
			publishing.Expiration = strconv.FormatInt(shelfLife.Milliseconds(), 10)
		}
		// Dropping two for each one that is added also works off a queue that was longer before.
		for range min(2, waiting+1-MaxUnread) {
			if _, _, err := l.channel.Get(message.Route.Queue, true); err != nil {
				return err
			}
		}
	}
	if err := l.channel.Confirm(false); err != nil {
		return err
	}
	confirmation, err := l.channel.PublishWithDeferredConfirm(l.settings.Exchange, message.Route.Keys[0], false, false, publishing)
	if err == nil && !confirmation.Wait() {
		return errors.New("it did not confirm the message")
	}
	return err
}
