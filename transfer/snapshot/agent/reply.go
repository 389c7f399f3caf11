package agent

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const replyTimeout = 10 * time.Second

// startReplies sends, in the background, the replies that are due.
func (a *Agent) startReplies(ctx context.Context, records []*snapshot.Record) {
	if a.Reply == nil {
		return
	}
	for _, record := range records {
		if record.NextReply(time.Now()) == nil {
			continue
		}
		name := record.Name
		a.spawn("replies of "+name, func() {
			err := a.sendReplies(ctx, name)
			if err != nil && ctx.Err() == nil {
				slog.Warn("cannot answer a request yet", "snapshot", name, "error", err)
				_ = sleep.For(ctx, a.passInterval()) // Returning wakes the agent, which would try again at once.
			}
		})
	}
}

// sendReplies sends a snapshot's replies in order. A crash between sending one and removing it repeats that reply.
func (a *Agent) sendReplies(ctx context.Context, name string) error {
	for {
		reply, found, err := a.takeReply(ctx, name)
		if err != nil || !found {
			return err
		}
		if err := a.sendReply(ctx, reply); err != nil {
			return fmt.Errorf("send the reply, which will be tried again: %w", err)
		}
		if err := a.removeSentReply(ctx, name, reply); err != nil {
			return err
		}
	}
}

// takeReply returns the next reply that is due, and keeps other agents from sending it for the length of a lease.
func (a *Agent) takeReply(ctx context.Context, name string) (reply snapshot.Reply, found bool, err error) {
	_, err = a.store().Change(ctx, name, func(record *snapshot.Record) error {
		next := record.NextReply(time.Now())
		found = next != nil
		if found {
			reply = next.Reply
			next.TakenUntil = time.Now().Add(a.lease())
		}
		return nil
	})
	return reply, found, err
}

func (a *Agent) sendReply(ctx context.Context, reply snapshot.Reply) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return a.Reply(ctx, reply.WithGateway(a.Site))
}

func (a *Agent) removeSentReply(ctx context.Context, name string, reply snapshot.Reply) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	_, err := a.store().Change(ctx, name, func(record *snapshot.Record) error {
		record.RemoveSentReply(reply)
		return nil
	})
	return err
}
