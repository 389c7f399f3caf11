package snapshot

import (
	"crypto/rand"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A Record is all that is stored about a snapshot. The zero Record is that of a name never used. Only the Service and
// the agents work with records; everyone else sees a Snapshot.
type Record struct {
	Name      string          `json:"name"`
	Query     rangeread.Query `json:"query"`
	Retain    when.Age        `json:"retain"`
	Requested time.Time       `json:"requested"`
	Owner     Owner           `json:"owner,omitzero"`

	Status   Status           `json:"status"`
	Error    string           `json:"error,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Counts   rangeread.Counts `json:"counts"`
	Password string           `json:"password,omitempty"`
	// Expires is when the snapshot ends. Before WasActive is set, it is only a lower bound, such as an extension's.
	Expires time.Time `json:"expires,omitzero"`
	// WasActive says that the snapshot has been active since it was requested or rebuilt, so its retention is running.
	WasActive bool      `json:"counting,omitempty"`
	EndedAt   time.Time `json:"ended,omitzero"`
	EndedBy   string    `json:"ended_by,omitempty"` // who terminated it

	Claim    Claim    `json:"claim,omitzero"`
	Attempts int      `json:"attempts,omitempty"` // claims since it was last active
	Location Location `json:"place,omitzero"`
	// Ports are the latest that it had, and zero if it published none. A rebuild prefers them, so that its
	// URLs stay the same.
	Ports config.PortPair `json:"ports,omitzero"`

	WantsReplies bool          `json:"wants_replies,omitempty"`
	Outbox       []QueuedReply `json:"owed,omitempty"`       // the replies that are not sent yet, oldest first
	ContainerIDs []string      `json:"containers,omitempty"` // of every container in which it has been active
}

// A Claim is a lease that gives one task of one agent the right to work on a snapshot. A Claim without a Task says
// that an agent has seen the request, and has no room for it.
type Claim struct {
	Task     string           `json:"holder,omitempty"` // its token
	Until    time.Time        `json:"until"`
	Progress progress.Reading `json:"progress"`
}

// A Location says where a snapshot's one container is. It is recorded before the container is created.
type Location struct {
	Engine      string    `json:"engine"`              // from Engine.Identify
	Build       string    `json:"build"`               // the build's token
	ContainerID string    `json:"container,omitempty"` // set once the content is verified
	Host        string    `json:"host,omitempty"`      // at which people reach the container
	StopsAt     time.Time `json:"stops,omitzero"`      // the expiry that the container was last given

	// These are for the gateway, and are set with ContainerID. Format 1 has none of them.
	Address   Address `json:"address,omitzero"`
	AgentHost string  `json:"agent_host,omitempty"` // the machine on which Address holds
	Server    Server  `json:"server,omitzero"`
}

// SetAddress records where this process reaches the container.
func (l *Location) SetAddress(address Address) {
	l.Address = address
	l.AgentHost, _ = os.Hostname()
}

// NewToken returns 80 random bits, as 16 characters that may be part of a container's or a file's name.
func NewToken() string { return strings.ToLower(rand.Text()[:16]) }

func (r *Record) exists() bool { return r.Name != "" }

// isLive reports whether the snapshot is in progress or active.
func (r *Record) isLive() bool { return r.exists() && !r.Status.Ended() }

// IsClaimed reports whether a task has a claim that has not run out.
func (r *Record) IsClaimed(now time.Time) bool {
	return r.Claim.Task != "" && now.Before(r.Claim.Until)
}

// NeedsBuild reports whether the container and the files of that build are still needed.
func (r *Record) NeedsBuild(build string) bool {
	return r.isLive() && r.Location.Build == build
}

// IsClosed reports whether no agent has anything left to do for the record.
func (r *Record) IsClosed() bool {
	return r.Status.Ended() && r.Location.Build == "" && len(r.Outbox) == 0
}

func (r *Record) address(port int) string {
	return net.JoinHostPort(r.Location.Host, strconv.Itoa(port))
}

// Activate records that the container serves.
func (r *Record) Activate() {
	r.Status = Active
	r.WasActive = true
	r.Claim = Claim{}
	r.Attempts = 0
}

// Requeue gives up the claim and the container, so that the snapshot waits for a new build.
func (r *Record) Requeue() {
	r.Status = InProgress
	r.Claim = Claim{}
	r.Location = Location{}
}

// ReleaseClaim lets another task take over. A container that was verified is kept; half a build is not.
func (r *Record) ReleaseClaim() {
	r.Claim = Claim{}
	if r.Location.ContainerID == "" {
		r.Requeue()
	}
}

// Fail ends the snapshot with an error, and queues the reply that says so.
func (r *Record) Fail(cause string, now time.Time) {
	r.end(Failed, cause, now)
	r.QueueOutcomeReply()
}

// terminate ends the snapshot. If it never became ready, that is the answer to its request.
func (r *Record) terminate(by string) {
	if r.Status == Terminated {
		return
	}
	unanswered := r.Status == InProgress && !r.WasActive
	r.end(Terminated, "", time.Now().UTC())
	r.EndedBy = by
	if unanswered {
		r.QueueOutcomeReply()
	}
}

func (r *Record) terminateIfExpired() {
	if r.WasActive && !r.Status.Ended() && !time.Now().Before(r.Expires) {
		r.end(Terminated, "", r.Expires)
	}
}

// endReason is empty until the snapshot has ended.
func (r *Record) endReason() EndReason {
	switch {
	case r.Status == Failed:
		return EndFailed
	case r.Status != Terminated:
		return ""
	case r.WasActive && r.EndedBy == "" && r.EndedAt.Equal(r.Expires):
		return EndExpired
	}
	return EndTerminated
}

// end keeps the location, which an agent clears once the container is gone.
func (r *Record) end(status Status, cause string, now time.Time) {
	r.Status = status
	r.Error = cause
	r.EndedAt = now
	r.Claim = Claim{}
	r.Password = ""
	if status == Terminated && r.Expires.After(now) {
		r.Expires = now.Truncate(time.Second)
	}
}

// KeepUntil postpones the expiry. It never brings it forward.
func (r *Record) KeepUntil(expires time.Time) {
	r.Expires = later(r.Expires, expires)
}

// ExpiryOnActivation returns when the snapshot would expire if it became active now. One that has been active before
// gets no more time for having lost its container.
func (r *Record) ExpiryOnActivation(zone *time.Location) time.Time {
	if r.WasActive {
		return r.Expires
	}
	return later(r.Expires, expiryAfter(r.Retain, zone))
}

// expiryAfter returns the time that is retain from now, rounded up to the whole seconds that a container counts in.
func expiryAfter(retain when.Age, zone *time.Location) time.Time {
	exact := retain.After(time.Now().In(zone)).UTC()
	return exact.Add(time.Second - time.Nanosecond).Truncate(time.Second)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
