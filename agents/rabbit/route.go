package rabbit

import (
	"fmt"
	"log/slog"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

// A Route is a durable queue, and the routing keys that lead to it. Publishers and consumers both declare it, so that
// no message is lost because the other side has not started yet.
type Route struct {
	Queue string
	Keys  []string // the first is for publishing
	// SecondExchange, if set, is another exchange to bind the keys on, provided that the broker permits it.
	SecondExchange string
}

// KeyRoute returns the route of a routing key. The queue is named like the key, with _ for each dot.
func KeyRoute(key string) Route {
	return Route{Queue: strings.ReplaceAll(key, ".", "_"), Keys: []string{key}}
}

// RequestRoute returns the route on which snapshot requests arrive.
func RequestRoute(settings config.AMQP) Route {
	return Route{Queue: settings.Queue, Keys: append([]string{settings.Queue}, settings.RoutingKeys...)}
}

// declare makes sure that a route's queue and bindings exist, and returns how many messages wait in the queue.
func (c *connection) declare(route Route) (waiting int, err error) {
	queue, err := c.ensureQueue(route.Queue)
	if err != nil {
		return 0, fmt.Errorf("declare the queue %s: %w", route.Queue, err)
	}
	if route.SecondExchange != "" {
		if err := c.bind(route, route.SecondExchange); err != nil {
			slog.Warn("messages on a second exchange will not arrive", "error", err)
			if err := c.openChannel(); err != nil {
				return 0, err
			}
		}
	}
	return queue.Messages, c.bind(route, c.settings.Exchange)
}

// ensureQueue creates a queue if it is missing. The broker refuses a declaration that differs in any argument, so a
// queue that exists is taken as it is.
func (c *connection) ensureQueue(name string) (amqp.Queue, error) {
	queue, err := c.channel.QueueDeclarePassive(name, durable, !autoDelete, !exclusive, !noWait, nil)
	if !hasReplyCode(err, amqp.NotFound) {
		return queue, err
	}
	if err := c.openChannel(); err != nil {
		return amqp.Queue{}, err
	}
	var arguments amqp.Table
	if deadLetters := c.settings.DeadLetterExchange; deadLetters != "" {
		if err := c.declareExchange(deadLetters, amqp.ExchangeFanout); err != nil {
			return amqp.Queue{}, err
		}
		arguments = amqp.Table{"x-dead-letter-exchange": deadLetters}
	}
	return c.channel.QueueDeclare(name, durable, !autoDelete, !exclusive, !noWait, arguments)
}

func (c *connection) bind(route Route, exchange string) error {
	if err := c.declareExchange(exchange, amqp.ExchangeTopic); err != nil {
		return fmt.Errorf("declare %s as a durable topic exchange: %w", exchange, err)
	}
	for _, key := range route.Keys {
		if err := c.channel.QueueBind(route.Queue, key, exchange, !noWait, nil); err != nil {
			return fmt.Errorf("bind the queue %s on %s: %w", route.Queue, exchange, err)
		}
	}
	return nil
}

func (c *connection) declareExchange(name, kind string) error {
	return c.channel.ExchangeDeclare(name, kind, durable, !autoDelete, !internal, !noWait, nil)
}
