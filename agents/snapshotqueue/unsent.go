package snapshotqueue

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"

	"github.com/coldgraph/coldgraph/agents/rabbit"
	"github.com/coldgraph/coldgraph/agents/supervision"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/sleep"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// unsentRecord lists the replies that the broker has not taken, and that have no snapshot's record to wait in. It keeps
// the newest maxUnsent.
const (
	unsentRecord = "unsent-replies"
	maxUnsent    = 1000
)

// answer sends a reply that no snapshot's record holds. If the broker does not take it, it is stored for later, so that
// the next request need not wait. If it cannot be stored either, the error is nil unless an outage is to blame.
func (a *Agent) answer(ctx context.Context, execution supervision.Execution, reply snapshot.Reply) error {
	// The broker may keep a reply whose sending is interrupted, and the request would then be answered twice.
	sendErr := a.send(context.WithoutCancel(ctx), execution, reply)
	if sendErr == nil {
		return nil
	}
	storeErr := a.storeUnsent(ctx, reply)
	if storeErr == nil {
		slog.Warn("cannot send a reply yet; it waits in the archive", "snapshot", reply.Name, "error", sendErr)
		return nil
	}
	if outage := a.watch.check(ctx); outage != nil {
		return outage
	}
	if !errors.Is(sendErr, rabbit.ErrRefused) {
		return sendErr
	}
	slog.Error("a reply is dropped, since neither the broker nor the archive takes it",
		"reply", reply, "broker", sendErr, "archive", storeErr)
	return nil
}

func (a *Agent) storeUnsent(ctx context.Context, reply snapshot.Reply) error {
	var dropped []snapshot.Reply
	err := a.changeUnsent(ctx, func(replies []snapshot.Reply) []snapshot.Reply {
		replies = append(replies, reply)
		dropped = replies[:max(0, len(replies)-maxUnsent)]
		return replies[len(dropped):]
	})
	if err == nil && len(dropped) > 0 {
		slog.Error("the oldest reply is dropped, since too many wait for the broker", "reply", dropped[0])
	}
	return err
}

func (a *Agent) changeUnsent(ctx context.Context, change func([]snapshot.Reply) []snapshot.Reply) error {
	ctx, cancel := context.WithTimeout(ctx, a.timing.probeTimeout)
	defer cancel()
	return archival.Update(ctx, a.service.Archive, unsentRecord, "", func(replies *[]snapshot.Reply) (changed bool) {
		*replies = change(*replies)
		return true
	})
}

// keepSendingUnsent offers the stored replies to the broker until ctx ends. It logs a failure once, however long it
// lasts.
func (a *Agent) keepSendingUnsent(ctx context.Context) {
	var lastFailure error
	for a.watch.await(ctx); ctx.Err() == nil; a.watch.await(ctx) {
		err := a.sendUnsent(ctx)
		if err != nil && ctx.Err() == nil && !usererror.Same(err, lastFailure) {
			slog.Warn("cannot send the replies that wait in the archive", "error", err)
		}
		lastFailure = err
		_ = sleep.For(ctx, a.timing.resendInterval)
	}
}

// sendUnsent sends the stored replies of each kind until one fails, since a kind shares a queue. It takes them in a
// random order, so that none can keep the others back for good.
func (a *Agent) sendUnsent(ctx context.Context) error {
	var replies []snapshot.Reply
	if _, err := a.service.Archive.Load(ctx, unsentRecord, &replies); err != nil {
		return err
	}
	failures := map[snapshot.ReplyKind]error{}
	for _, i := range rand.Perm(len(replies)) {
		reply := replies[i]
		if failures[reply.Kind] != nil {
			continue
		}
		if err := a.reply(ctx, reply); err != nil {
			failures[reply.Kind] = err
			continue
		}
		if err := a.removeUnsent(context.WithoutCancel(ctx), reply); err != nil {
			return err
		}
	}
	return errors.Join(failures[snapshot.ReplyFailed], failures[snapshot.ReplyRemoved])
}

func (a *Agent) removeUnsent(ctx context.Context, sent snapshot.Reply) error {
	return a.changeUnsent(ctx, func(replies []snapshot.Reply) []snapshot.Reply {
		if i := slices.Index(replies, sent); i >= 0 {
			return slices.Delete(replies, i, i+1)
		}
		return replies
	})
}
