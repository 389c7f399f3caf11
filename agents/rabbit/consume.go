package rabbit

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/coldgraph/coldgraph/config"
)

// A Disposition says what becomes of a message that has been handled.
type Disposition int

const (
	// Accept acknowledges the message.
	Accept Disposition = iota
	// Reject ends its delivery for good. It goes to the dead-letter exchange, if its queue has one.
	Reject
	// AcceptAndStop acknowledges the message, and ends the consumer.
	AcceptAndStop
)

// A Consumer takes the messages of one queue, one at a time.
type Consumer struct {
	Settings config.AMQP
	Route    Route
	// Handle is called again with the same message for as long as it fails. The broker keeps the message until Handle
	// has succeeded, so one can be delivered twice.
	Handle func(ctx context.Context, body []byte) (Disposition, error)
	// Connected, if set, is called each time that the consumer has subscribed to the queue.
	Connected func(context.Context)

	mutex       sync.Mutex
	healthKnown bool  // whether the first attempt to subscribe has ended
	problem     error // why no messages are being taken
}

var errDisconnected = errors.New("the connection or the queue is gone")

// Run takes messages, and reconnects whenever the broker fails. It returns nil after an AcceptAndStop, and otherwise an
// error when ctx ends.
func (c *Consumer) Run(ctx context.Context) error {
	return c.retry(ctx, func() error { return c.consume(ctx) })
}

// Health returns why no messages are being taken, or nil if they are.
func (c *Consumer) Health() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.healthKnown {
		return errors.New("not yet connected to the broker")
	}
	return c.problem
}

// setHealth records a problem or its absence. It logs only the beginning and the end of an outage.
func (c *Consumer) setHealth(problem error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case problem != nil && c.problem == nil:
		slog.Error("cannot take messages; they wait in the queue", "queue", c.Route.Queue, "error", problem)
	case problem == nil && (c.problem != nil || !c.healthKnown):
		slog.Info("listening", "queue", c.Route.Queue, "broker", Address(c.Settings))
	}
	c.healthKnown = true
	c.problem = problem
}

// retry repeats work until it succeeds or ctx ends. Each failure becomes the consumer's health.
func (c *Consumer) retry(ctx context.Context, work func() error) error {
	const noTimeLimit = 0
	pauses := &backoff.ExponentialBackOff{
		InitialInterval:     200 * time.Millisecond,
		Multiplier:          2,
		RandomizationFactor: 0.3,
		MaxInterval:         5 * time.Second,
	}
	attempt := func() (struct{}, error) { return struct{}{}, work() }
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses),
		backoff.WithMaxElapsedTime(noTimeLimit),
		backoff.WithNotify(func(err error, _ time.Duration) { c.setHealth(err) }))
	return err
}

// consume takes messages for as long as one connection lasts.
func (c *Consumer) consume(ctx context.Context) error {
	var deliveries <-chan amqp.Delivery
	conn, err := open(ctx, c.Settings, func(conn *connection) (err error) {
		deliveries, err = conn.subscribe(c.Route)
		return err
	})
	if err != nil {
		return err
	}
	defer conn.close()
	ctx, cancel := conn.whileOpen(ctx)
	defer cancel()

	c.setHealth(nil)
	if c.Connected != nil {
		c.Connected(ctx)
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case delivery, ok := <-deliveries:
			if !ok {
				return explain(c.Settings, errDisconnected)
			}
			disposition, err := c.process(ctx, delivery)
			if err != nil || disposition == AcceptAndStop {
				return err
			}
		}
	}
}

// process handles a message, and acknowledges or rejects it. It keeps a message that cannot be handled yet, since
// requeueing it would use up a quorum queue's delivery limit.
func (c *Consumer) process(ctx context.Context, delivery amqp.Delivery) (Disposition, error) {
	var disposition Disposition
	err := c.retry(ctx, func() (err error) {
		disposition, err = c.Handle(ctx, delivery.Body)
		return err
	})
	if err != nil {
		return disposition, err
	}
	c.setHealth(nil)
	if disposition == Reject {
		return disposition, delivery.Reject(!requeue)
	}
	return disposition, delivery.Ack(!multiple)
}

// subscribe declares a route, and asks for its messages one at a time.
func (c *connection) subscribe(route Route) (<-chan amqp.Delivery, error) {
	const (
		prefetchCount = 1
		anySize       = 0
		generatedTag  = ""
	)
	if _, err := c.declare(route); err != nil {
		return nil, err
	}
	if err := c.channel.Qos(prefetchCount, anySize, !global); err != nil {
		return nil, err
	}
	return c.channel.Consume(route.Queue, generatedTag, !autoAck, !exclusive, !noLocal, !noWait, nil)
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
