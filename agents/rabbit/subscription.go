package rabbit

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// reorderTimeout is how long putBack goes on moving the messages that waited behind the one that it put back.
const reorderTimeout = 5 * time.Second

// A subscription receives the messages of a queue, and holds at most one that is not acknowledged.
type subscription struct {
	conn  *connection
	route Route

	tag        string
	deliveries <-chan amqp.Delivery // nil while it is paused
	held       *amqp.Delivery
}

// start subscribes, unless a message is still held from before a pause. Then next does, once that message is settled.
func (s *subscription) start() error {
	const (
		prefetchCount = 1
		anySize       = 0
	)
	if s.deliveries != nil || s.held != nil {
		return nil
	}
	defer s.conn.interruptAfter(openTimeout).Stop()
	err := s.conn.channel.Qos(prefetchCount, anySize, !global)
	if err == nil {
		s.tag = "coldgraph-" + rand.Text()
		s.deliveries, err = s.conn.channel.Consume(s.route.Queue, s.tag, !autoAck, !exclusive, !noLocal, !noWait, nil)
	}
	if err != nil {
		return explain(s.conn.settings, err)
	}
	return nil
}

// next returns the body of the message that is held, and waits for one if none is.
func (s *subscription) next(ctx context.Context) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if s.held != nil {
		return s.held.Body, nil
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, errInterrupted
	case delivery, ok := <-s.deliveries:
		if !ok {
			return nil, explain(s.conn.settings, errDisconnected)
		}
		s.held = &delivery
		return delivery.Body, nil
	}
}

// settle acknowledges or rejects the message that is held.
func (s *subscription) settle(disposition Disposition) error {
	delivery := s.held
	s.held = nil
	if disposition == Reject {
		return delivery.Reject(!requeue)
	}
	return delivery.Ack(!multiple)
}

// pause ends the subscription, and puts back the message that is held, even if ctx has ended. If the broker does not
// take it back, the message stays held.
func (s *subscription) pause(ctx context.Context) {
	if err := s.unsubscribe(); err != nil || s.held == nil {
		return
	}
	if s.conn.channel.IsClosed() {
		return // The broker has taken the message back by itself.
	}
	if err := s.putBack(context.WithoutCancel(ctx)); err != nil && s.held != nil {
		slog.Warn("cannot put a message back in the queue; it stays unacknowledged",
			"queue", s.route.Queue, "error", err)
	}
}

// unsubscribe also takes a message that has arrived, and that next has not returned yet.
func (s *subscription) unsubscribe() error {
	deliveries := s.deliveries
	if deliveries == nil {
		return nil
	}
	s.deliveries = nil
	defer s.conn.interruptAfter(unsubscribeTimeout).Stop()
	if err := s.conn.channel.Cancel(s.tag, !noWait); err != nil {
		return err
	}
	for delivery := range deliveries {
		s.held = &delivery
	}
	return nil
}

// putBack publishes a copy of the message that is held, and acknowledges the original. Requeueing it would not do: up
// to RabbitMQ 4.2, a quorum queue counts every kind of return toward its delivery limit, and drops the message there.
//
// The copy joins the end of the queue. So the messages that waited behind it are moved too, which keeps their order.
func (s *subscription) putBack(ctx context.Context) error {
	// A broker with a memory or disk alarm stops reading from a connection that publishes, so that is another one.
	return withConnection(ctx, s.conn.settings, func(publisher *connection) error {
		waiting, err := publisher.declare(s.route)
		if err != nil {
			return err
		}
		deadline := time.Now().Add(reorderTimeout)
		for ; s.held != nil; waiting-- {
			if err := publisher.publishConfirmed(s.route, copyOf(s.held)); err != nil {
				return err
			}
			if err := s.settle(Accept); err != nil || waiting == 0 || time.Now().After(deadline) {
				return err
			}
			if err := s.takeWaiting(); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeWaiting holds the first message of the queue, if there is one.
func (s *subscription) takeWaiting() error {
	defer s.conn.interruptAfter(openTimeout).Stop()
	delivery, found, err := s.conn.channel.Get(s.route.Queue, !autoAck)
	if found {
		s.held = &delivery
	}
	return err
}

// requeueHeld is the last resort for a message that is held when the connection ends. From RabbitMQ 4.3 on, a nack does
// not count toward the delivery limit, while the end of a connection does.
func (s *subscription) requeueHeld() {
	if s.held != nil {
		_ = s.held.Nack(!multiple, requeue)
	}
}

// copyOf leaves out the user id, which the broker checks against the publisher's, and the headers that route a message
// to further queues or count its deliveries.
func copyOf(delivery *amqp.Delivery) amqp.Publishing {
	headers := maps.Clone(delivery.Headers)
	for _, name := range []string{"CC", "x-delivery-count", "x-acquired-count"} {
		delete(headers, name)
	}
	return amqp.Publishing{
		Body:            delivery.Body,
		DeliveryMode:    amqp.Persistent,
		Headers:         headers,
		ContentType:     delivery.ContentType,
		ContentEncoding: delivery.ContentEncoding,
		Priority:        delivery.Priority,
		CorrelationId:   delivery.CorrelationId,
		ReplyTo:         delivery.ReplyTo,
		Expiration:      delivery.Expiration,
		MessageId:       delivery.MessageId,
		Timestamp:       delivery.Timestamp,
		Type:            delivery.Type,
		AppId:           delivery.AppId,
	}
}
