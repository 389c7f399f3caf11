package transfer

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// A ReplyKind is what a Reply reports.
type ReplyKind string

// The kinds.
const (
	ReplyCreated ReplyKind = "created" // after every build, so also after a rebuild, and for a repeated request
	ReplyFailed  ReplyKind = "failed"
	ReplyRemoved ReplyKind = "removed"
)

// A Reply is owed to whoever asked through the broker. It stays in the record until it was handed over.
type Reply struct {
	Kind        ReplyKind `json:"kind"`
	Name        string    `json:"name"`
	ContainerID string    `json:"container_id,omitempty"` // when removed, the id that was asked for
	BaseURL     string    `json:"base_url,omitempty"`     // http://host:port
	BoltPort    int       `json:"bolt_port,omitempty"`
	Message     string    `json:"message,omitempty"`
}

type owedReply struct {
	Reply
	After string    `json:"after,omitempty"` // the build whose container must be gone first
	Taken time.Time `json:"taken,omitzero"`  // until when one agent alone tries to hand it over
}

// owe adds a reply unless the same one waits. One that was taken may have gone out before this request came.
func (r *record) owe(reply Reply, after string) {
	if !slices.ContainsFunc(r.Owed, func(owed owedReply) bool { return owed.Reply == reply && owed.Taken.IsZero() }) {
		r.Owed = append(r.Owed, owedReply{Reply: reply, After: after})
	}
}

// oweOutcome answers the request for a snapshot that is active or has ended.
func (r *record) oweOutcome() {
	switch {
	case !r.WantsReplies:
	case r.Status == Active:
		r.owe(Reply{
			Kind: ReplyCreated, Name: r.Name, ContainerID: r.Place.Container, BaseURL: "http://" + r.address(r.Ports.HTTP), BoltPort: r.Ports.Bolt,
			Message: fmt.Sprintf("%d nodes and %d relationships, until %s", r.Counts.Nodes, r.Counts.Relationships, r.Expires.Format(time.RFC3339)),
		}, "")
	default:
		r.owe(Reply{Kind: ReplyFailed, Name: r.Name, Message: cmp.Or(r.Error, "the snapshot was terminated before it was ready")}, "")
	}
}

// RemoveContainer terminates the snapshot that has or had this container, and owes a ReplyRemoved once it is gone. For
// an id that no snapshot has, the error is ErrNotFound and nothing is owed.
func (s *Service) RemoveContainer(ctx context.Context, id string) (Snapshot, error) {
	unknown := &RequestError{ErrNotFound, "containerID", fmt.Sprintf("no snapshot has the container %.70q", id)}
	records, err := s.records(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	found := slices.IndexFunc(records, func(r *record) bool { return slices.Contains(r.Containers, id) })
	if found < 0 {
		return Snapshot{}, unknown
	}
	return s.change(ctx, records[found].Name, func(r *record) error {
		if !slices.Contains(r.Containers, id) {
			return unknown
		}
		r.terminate()
		r.owe(Reply{Kind: ReplyRemoved, Name: r.Name, ContainerID: id}, r.Place.Build)
		return nil
	})
}

const replyLimit = 10 * time.Second

// nextReply returns the reply that may go out now. They keep their order.
func (r *record) nextReply(now time.Time) *owedReply {
	if len(r.Owed) == 0 || now.Before(r.Owed[0].Taken) || (r.Owed[0].After != "" && r.Owed[0].After == r.Place.Build) {
		return nil
	}
	return &r.Owed[0]
}

// deliver hands a snapshot's replies to the hook. A crash between the hook and the record repeats one.
func (a *Agent) deliver(ctx context.Context, name string) error {
	for {
		var reply Reply
		_, err := a.store().change(ctx, name, func(r *record) error {
			reply = Reply{}
			if next := r.nextReply(time.Now()); next != nil {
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
		_, err = a.store().change(cleanup, name, func(r *record) error {
			r.Owed = slices.DeleteFunc(r.Owed, func(owed owedReply) bool { return owed.Reply == reply && !owed.Taken.IsZero() })
			return nil
		})
		cancel()
		if err != nil {
			return err
		}
	}
}

func (p *pass) reply(ctx context.Context, records []*record) {
	for _, r := range records {
		if name := r.Name; p.Reply != nil && r.nextReply(time.Now()) != nil {
			p.spawn("replies of "+name, func() {
				if err := p.deliver(ctx, name); err != nil && ctx.Err() == nil {
					slog.Warn("cannot answer a request yet", "snapshot", name, "error", err)
					pause(ctx, p.lease()/5, nil)
				}
			})
		}
	}
}
