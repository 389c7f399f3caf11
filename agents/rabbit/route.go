package rabbit

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

// A Route is a durable queue, and the routing keys that lead to it. Whoever uses one declares it, so that no message is
// lost because the other side has not started yet.
type Route struct {
	Queue string
	Keys  []string // the first is for publishing
	// AlsoOn names a second exchange to bind the keys on, where the broker permits it.
	AlsoOn string
}

// KeyRoute is the route of a routing key, whose queue has its name with _ for each dot.
func KeyRoute(key string) Route {
	return Route{Queue: strings.ReplaceAll(key, ".", "_"), Keys: []string{key}}
}

// RequestRoute is where snapshot requests arrive.
func RequestRoute(settings config.AMQP) Route {
	return Route{Queue: settings.Queue, Keys: append([]string{settings.Queue}, settings.RoutingKeys...)}
}

// declare returns how many messages wait in the queue.
func (l *link) declare(route Route) (waiting int, err error) {
	var arguments amqp.Table
	if dead := l.settings.DeadLetterExchange; dead != "" {
		arguments = amqp.Table{"x-dead-letter-exchange": dead}
	}
	// The broker refuses a declaration that differs in any argument, so a queue that exists is taken as it is.
	queue, err := l.channel.QueueDeclarePassive(route.Queue, true, false, false, false, nil)
	if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.NotFound {
		if err = l.reopen(); err == nil && arguments != nil {
			err = l.channel.ExchangeDeclare(l.settings.DeadLetterExchange, amqp.ExchangeFanout, true, false, false, false, nil)
		}
		if err == nil {
			queue, err = l.channel.QueueDeclare(route.Queue, true, false, false, false, arguments)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("declare the queue %s: %w", route.Queue, err)
	}
	if route.AlsoOn != "" {
		if err := l.bind(route, route.AlsoOn); err != nil {
			slog.Warn("messages on a second exchange will not arrive", "error", err)
			if err := l.reopen(); err != nil {
				return 0, err
			}
		}
	}
	return queue.Messages, l.bind(route, l.settings.Exchange)
}

func (l *link) bind(route Route, exchange string) error {
	if err := l.channel.ExchangeDeclare(exchange, amqp.ExchangeTopic, true, false, false, false, nil); err != nil {
		return fmt.Errorf("declare %s as a durable topic exchange: %w", exchange, err)
	}
	for _, key := range route.Keys {
		if err := l.channel.QueueBind(route.Queue, key, exchange, false, nil); err != nil {
			return fmt.Errorf("bind the queue %s on %s: %w", route.Queue, exchange, err)
		}
	}
	return nil
}

// reopen replaces the channel, which the broker closes whenever it refuses something.
func (l *link) reopen() (err error) {
	l.channel, err = l.connection.Channel()
	return err
}
