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

// A Verdict says what becomes of a message.
type Verdict int

// The verdicts.
const (
	Accept Verdict = iota
	Reject         // never delivered again; it goes to the dead-letter exchange, if its queue has one
	Last           // accepted, and the consumer ends
)

// A Consumer takes the messages of one queue, one at a time.
type Consumer struct {
	Settings config.AMQP
	Route    Route
	// Handle is called again with the same message for as long as it fails. Until it has given a verdict the broker
	// keeps the message, so one can come twice.
	Handle func(ctx context.Context, body []byte) (Verdict, error)
	// Connected, if set, is called each time that the queue is being listened to.
	Connected func(context.Context)

	mutex   sync.Mutex
	tried   bool
	problem error
}

var errHungUp = errors.New("the connection or the queue is gone")

// Run dials again whenever the broker fails. It returns nil after a Last, and otherwise when ctx ends.
func (c *Consumer) Run(ctx context.Context) error {
	return c.persist(ctx, func() error { return c.listen(ctx) })
}

// Health returns why no messages are being taken, if so.
func (c *Consumer) Health() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.tried {
		return errors.New("not yet connected to the broker")
	}
	return c.problem
}

func (c *Consumer) persist(ctx context.Context, work func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 200 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.3, MaxInterval: 5 * time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, work() },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) { c.report(err) }))
	return err
}

// report logs an outage when it begins and when it ends.
func (c *Consumer) report(problem error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case problem != nil && c.problem == nil:
		slog.Error("cannot take messages; they wait in the queue", "queue", c.Route.Queue, "error", problem)
	case problem == nil && (c.problem != nil || !c.tried):
		slog.Info("listening", "queue", c.Route.Queue, "broker", Address(c.Settings))
	}
	c.tried, c.problem = true, problem
}

func (c *Consumer) listen(ctx context.Context) error {
	var deliveries <-chan amqp.Delivery
	l, err := open(ctx, c.Settings, func(l *link) (err error) {
		if _, err = l.declare(c.Route); err == nil {
			err = l.channel.Qos(1, 0, false)
		}
		if err == nil {
			deliveries, err = l.channel.Consume(c.Route.Queue, "", false, false, false, false, nil)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer l.close()
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	closed := l.channel.NotifyClose(make(chan *amqp.Error, 1))
	go func() {
		if cause := <-closed; cause != nil {
			hangUp(explain(c.Settings, cause))
		}
	}()
	if c.report(nil); c.Connected != nil {
		c.Connected(ctx)
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case delivery, open := <-deliveries:
			if !open {
				return explain(c.Settings, errHungUp)
			}
			if verdict, err := c.settle(ctx, delivery); err != nil || verdict == Last {
				return err
			}
		}
	}
}

// settle holds on to a message that cannot be handled yet. Handing it back would use up a quorum queue's delivery limit.
func (c *Consumer) settle(ctx context.Context, delivery amqp.Delivery) (verdict Verdict, err error) {
	err = c.persist(ctx, func() (err error) {
		verdict, err = c.Handle(ctx, delivery.Body)
		return err
	})
	if err != nil {
		return verdict, err
	}
	if c.report(nil); verdict == Reject {
		return verdict, delivery.Reject(false)
	}
	return verdict, delivery.Ack(false)
}
