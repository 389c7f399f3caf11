package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/config"
)

// A ReplyKind is what a Reply reports.
type ReplyKind string

// The kinds of reply.
const (
	ReplyCreated ReplyKind = "created" // after every build, so also after a rebuild, and for a repeated request
	ReplyFailed  ReplyKind = "failed"
	ReplyRemoved ReplyKind = "removed"
)

// A Reply answers a request that came through the broker.
type Reply struct {
	Kind        ReplyKind `json:"kind"`
	Name        string    `json:"name"`
	ContainerID string    `json:"container_id,omitempty"` // when removed, the id that was asked for
	BaseURL     string    `json:"base_url,omitempty"`     // under which Browser is at /browser/
	BoltPort    int       `json:"bolt_port,omitempty"`
	Message     string    `json:"message,omitempty"`
}

// WithGateway gives the reply about a snapshot without published ports the gateway's address and port.
func (r Reply) WithGateway(site config.UI) Reply {
	if r.Kind == ReplyCreated && r.BaseURL == "" {
		r.BaseURL = site.SiteURL() + GatewayPath(r.Name)
		r.BoltPort = site.DriverPort()
	}
	return r
}

// A QueuedReply waits in a record's outbox until an agent has sent it.
type QueuedReply struct {
	Reply
	// AfterBuild, if set, is the build whose container must be gone before the reply is sent.
	AfterBuild string `json:"after,omitempty"`
	// TakenUntil is set by the agent that is sending the reply. No other agent tries before then.
	TakenUntil time.Time `json:"taken,omitzero"`
}

func (q QueuedReply) wasTaken() bool { return !q.TakenUntil.IsZero() }

// QueueOutcomeReply answers the request for a snapshot that is active or has ended, if the request wants an answer.
func (r *Record) QueueOutcomeReply() {
	if !r.WantsReplies {
		return
	}
	if r.Status != Active {
		message := cmp.Or(r.Error, "the snapshot was terminated before it was ready")
		r.queueReply(Reply{Kind: ReplyFailed, Name: r.Name, Message: message}, "")
		return
	}
	created := Reply{
		Kind:        ReplyCreated,
		Name:        r.Name,
		ContainerID: r.Location.ContainerID,
		Message: fmt.Sprintf("%d nodes and %d relationships, until %s",
			r.Counts.Nodes, r.Counts.Relationships, r.Expires.Format(time.RFC3339)),
	}
	if r.Ports.IsPublished() {
		created.BaseURL = "http://" + r.address(r.Ports.HTTP)
		created.BoltPort = r.Ports.Bolt
	}
	for _, warning := range r.Warnings {
		created.Message += ". Warning: " + warning
	}
	r.queueReply(created, "")
}

// queueReply adds a reply unless an equal one is waiting. One that an agent has taken does not count, since it may have
// been sent before this request came.
func (r *Record) queueReply(reply Reply, afterBuild string) {
	isWaiting := func(queued QueuedReply) bool { return queued.Reply == reply && !queued.wasTaken() }
	if !slices.ContainsFunc(r.Outbox, isWaiting) {
		r.Outbox = append(r.Outbox, QueuedReply{Reply: reply, AfterBuild: afterBuild})
	}
}

// NextReply returns the oldest reply in the outbox that may be sent now, or nil. Failures go to another queue than the
// other replies. So a reply waits only for those of its own queue, and a queue that is full does not hold up the other.
func (r *Record) NextReply(now time.Time) *QueuedReply {
	for i := range r.Outbox {
		reply := &r.Outbox[i]
		sameQueue := func(other QueuedReply) bool { return (other.Kind == ReplyFailed) == (reply.Kind == ReplyFailed) }
		awaitsEarlier := slices.ContainsFunc(r.Outbox[:i], sameQueue)
		isBeingSent := now.Before(reply.TakenUntil)
		awaitsRemoval := reply.AfterBuild != "" && reply.AfterBuild == r.Location.Build
		if !awaitsEarlier && !isBeingSent && !awaitsRemoval {
			return reply
		}
	}
	return nil
}

// RemoveSentReply takes a reply out of the outbox. An equal one that was queued while it was being sent stays.
func (r *Record) RemoveSentReply(reply Reply) {
	r.Outbox = slices.DeleteFunc(r.Outbox, func(queued QueuedReply) bool {
		return queued.Reply == reply && queued.wasTaken()
	})
}
