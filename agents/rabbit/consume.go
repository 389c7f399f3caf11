package rabbit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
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

// A Gate waits until messages can be handled, or ctx ends. It returns a context, derived from ctx, that ends when they
// no longer can.
type Gate func(ctx context.Context) (context.Context, context.CancelFunc)

// A Consumer takes the messages of one queue, one at a time.
type Consumer struct {
	Settings config.AMQP
	Route    Route
	// Handle is called again with the same message for as long as it fails, and its context has not ended. The broker
	// keeps the message until Handle has succeeded, so one can be delivered twice.
	Handle func(ctx context.Context, body []byte) (Disposition, error)
	// Panicked, if set, can answer a message on which Handle has panicked. That message is then rejected.
	Panicked func(ctx context.Context, body []byte, cause error) error
	// Gate, if set, pauses the consumer. It then has no subscription, and puts back the message that it was handling.
	Gate Gate
	// Subscribed, if set, is called each time that the consumer begins to take messages.
	Subscribed func(context.Context)

	mutex       sync.Mutex
	healthKnown bool  // whether the first attempt to connect has ended
	problem     error // why no messages can be taken
}

var (
	errDisconnected = errors.New("the connection or the queue is gone")
	errInterrupted  = errors.New("the gate has closed, or the context has ended")
)

// Run takes messages, and reconnects whenever the broker fails. It returns nil after an AcceptAndStop, and otherwise an
// error when ctx ends.
func (c *Consumer) Run(ctx context.Context) error {
	return c.retry(ctx, func() error {
		// Each pause ends the connection, which releases a message that was on its way as the subscription ended.
		err := c.consume(ctx)
		for errors.Is(err, errInterrupted) {
			err = c.consume(ctx)
		}
		return err
	})
}

// Health returns why no messages can be taken, or nil if they can. A closed Gate does not count.
func (c *Consumer) Health() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.healthKnown {
		return errors.New("not yet connected to the broker")
	}
	return c.problem
}

// setHealth records a problem or its absence. It logs only the beginning of an outage.
func (c *Consumer) setHealth(problem error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if problem != nil && c.problem == nil {
		slog.Error("cannot take messages; they wait in the queue", "queue", c.Route.Queue, "error", problem)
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

// consume takes messages on one connection. It declares the route before it waits at the gate, so that messages have a
// queue to wait in.
func (c *Consumer) consume(ctx context.Context) error {
	conn, err := open(ctx, c.Settings, func(conn *connection) error {
		_, err := conn.declare(c.Route)
		return err
	})
	if err != nil {
		return err
	}
	defer conn.close()
	ctx, cancel := conn.whileOpen(ctx)
	defer cancel()
	c.setHealth(nil)

	queue := &subscription{conn: conn, route: c.Route}
	defer queue.requeueHeld()
	for {
		err := c.listen(ctx, queue)
		queue.pause(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.Is(err, errInterrupted) || queue.held == nil:
			return err
		}
		// The message could not be put back, and ending the connection would count as a failed delivery.
	}
}

// listen waits at the gate, and handles messages until it closes. It returns nil after an AcceptAndStop.
func (c *Consumer) listen(ctx context.Context, queue *subscription) error {
	if c.Gate != nil {
		var cancel context.CancelFunc
		ctx, cancel = c.Gate(ctx)
		defer cancel()
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err := queue.start(); err != nil {
		return err
	}
	slog.Info("listening", "queue", c.Route.Queue, "broker", Address(c.Settings))
	if c.Subscribed != nil {
		c.Subscribed(ctx)
	}
	for {
		body, err := queue.next(ctx)
		if err != nil {
			return err
		}
		disposition, err := c.process(ctx, body)
		if err != nil {
			return errInterrupted
		}
		isLast := disposition == AcceptAndStop
		if isLast || ctx.Err() != nil {
			_ = queue.unsubscribe() // Otherwise the broker would send the next message. A failure shows in settle.
		}
		if err := queue.settle(disposition); err != nil || isLast {
			return err
		}
	}
}

// process handles a message until that succeeds, and fails only when ctx ends.
func (c *Consumer) process(ctx context.Context, body []byte) (disposition Disposition, err error) {
	defer c.setHealth(nil)
	err = c.retry(ctx, func() (err error) {
		disposition, err = c.handle(ctx, body)
		return err
	})
	return disposition, err
}

// handle calls Handle, and rejects a message on which it panics. Such a message would end each agent that took it.
func (c *Consumer) handle(ctx context.Context, body []byte) (disposition Disposition, err error) {
	cause := catchPanic(func() { disposition, err = c.Handle(ctx, body) })
	if cause == nil {
		return disposition, err
	}
	if c.Panicked != nil {
		_ = catchPanic(func() { err = c.Panicked(ctx, body, cause) })
	}
	return Reject, err
}

// catchPanic logs a panic of work with its stack, and returns it as an error.
func catchPanic(work func()) (cause error) {
	defer func() {
		if value := recover(); value != nil {
			slog.Error("a message has met a bug in coldgraph", "panic", value, "stack", string(debug.Stack()))
			cause = usererror.New(fmt.Sprintf("the message has met a bug in coldgraph (%.300v)", value),
				"please report it, with the agent's log")
		}
	}()
	work()
	return nil
}
