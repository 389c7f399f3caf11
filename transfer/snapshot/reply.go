package snapshot

import (
	"cmp"
	"context"
	"fmt"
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

type OwedReply struct {
	Reply
	After string    `json:"after,omitempty"` // the build whose container must be gone first
	Taken time.Time `json:"taken,omitzero"`  // until when one agent alone tries to hand it over
}

// owe adds a reply unless the same one waits. One that was taken may have gone out before this request came.
func (r *Record) owe(reply Reply, after string) {
	if !slices.ContainsFunc(r.Owed, func(owed OwedReply) bool { return owed.Reply == reply && owed.Taken.IsZero() }) {
		r.Owed = append(r.Owed, OwedReply{Reply: reply, After: after})
	}
}

// oweOutcome answers the request for a snapshot that is active or has ended.
func (r *Record) OweOutcome() {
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
	unknown := refuse(ErrNotFound, "containerID", fmt.Sprintf("no snapshot has the container %.70q", id), "")
	records, err := s.records(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	found := slices.IndexFunc(records, func(r *Record) bool { return slices.Contains(r.Containers, id) })
	if found < 0 {
		return Snapshot{}, unknown
	}
	return s.change(ctx, records[found].Name, func(r *Record) error {
		if !slices.Contains(r.Containers, id) {
			return unknown
		}
		r.terminate()
		r.owe(Reply{Kind: ReplyRemoved, Name: r.Name, ContainerID: id}, r.Place.Build)
		return nil
	})
}

// nextReply returns the reply that may go out now. They keep their order.
func (r *Record) NextReply(now time.Time) *OwedReply {
	if len(r.Owed) == 0 || now.Before(r.Owed[0].Taken) || (r.Owed[0].After != "" && r.Owed[0].After == r.Place.Build) {
		return nil
	}
	return &r.Owed[0]
}
