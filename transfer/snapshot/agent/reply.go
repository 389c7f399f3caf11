package agent

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const replyLimit = 10 * time.Second

// deliver hands a snapshot's replies to the hook. A crash between the hook and the record repeats one.
func (a *Agent) deliver(ctx context.Context, name string) error {
	for {
		var reply snapshot.Reply
		_, err := a.store().Change(ctx, name, func(r *snapshot.Record) error {
			reply = snapshot.Reply{}
			if next := r.NextReply(time.Now()); next != nil {
				reply, next.Taken = next.Reply, time.Now().Add(a.lease())
			}
			return nil
		})
		if err != nil || reply.Kind == "" {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, replyLimit)
		err = a.Reply(limited, reply)
		cancel()
		if err != nil {
			return fmt.Errorf("send the reply, which will be tried again: %w", err)
		}
		cleanup, cancel := afterwards(ctx)
		_, err = a.store().Change(cleanup, name, func(r *snapshot.Record) error {
			r.Owed = slices.DeleteFunc(r.Owed, func(owed snapshot.OwedReply) bool { return owed.Reply == reply && !owed.Taken.IsZero() })
			return nil
		})
		cancel()
		if err != nil {
			return err
		}
	}
}

func (p *pass) reply(ctx context.Context, records []*snapshot.Record) {
	for _, r := range records {
		if name := r.Name; p.Reply != nil && r.NextReply(time.Now()) != nil {
			p.spawn("replies of "+name, func() {
				if err := p.deliver(ctx, name); err != nil && ctx.Err() == nil {
					slog.Warn("cannot answer a request yet", "snapshot", name, "error", err)
					pause(ctx, p.lease()/5, nil)
				}
			})
		}
	}
}
