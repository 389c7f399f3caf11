package snapshot

import (
	"crypto/rand"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/config/when"
)

// A record is all that is known of a snapshot. The zero record is that of a name never used.
type Record struct {
	Name      string          `json:"name"`
	Query     rangeread.Query `json:"query"`
	Retain    when.Age        `json:"retain"`
	Requested time.Time       `json:"requested"`

	Status   Status           `json:"status"`
	Error    string           `json:"error,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Counts   rangeread.Counts `json:"counts"`
	Password string           `json:"password,omitempty"`
	// Until Counting is set, which becoming active does, Expires is only the least that was promised.
	Expires  time.Time `json:"expires,omitzero"`
	Counting bool      `json:"counting,omitempty"`
	Ended    time.Time `json:"ended,omitzero"`

	Claim    Claim           `json:"claim,omitzero"`
	Attempts int             `json:"attempts,omitempty"` // claims since it was last active
	Place    Placement       `json:"place,omitzero"`
	Ports    config.PortPair `json:"ports,omitzero"` // the latest; a rebuild prefers them, so that links stay good

	WantsReplies bool        `json:"wants_replies,omitempty"`
	Owed         []OwedReply `json:"owed,omitempty"`
	Containers   []string    `json:"containers,omitempty"` // every id that it was active under
}

// A claim gives one task the right to work on a snapshot. Without a Holder, an agent has seen the request and has no
// port for it.
type Claim struct {
	Holder   string           `json:"holder,omitempty"`
	Until    time.Time        `json:"until"`
	Progress progress.Reading `json:"progress"`
}

// A place is the one container that a snapshot may have. It is recorded before the container is created.
type Placement struct {
	Engine    string    `json:"engine"`
	Build     string    `json:"build"`
	Container string    `json:"container,omitempty"` // set once the content is verified
	Host      string    `json:"host,omitempty"`
	Stops     time.Time `json:"stops,omitzero"` // the expiry that the container knows
}

// token returns 80 random bits that are fit for a container's or a file's name.
func NewToken() string { return strings.ToLower(rand.Text()[:16]) }

func (r *Record) exists() bool { return r.Name != "" }

func (r *Record) Claimed(now time.Time) bool {
	return r.Claim.Holder != "" && now.Before(r.Claim.Until)
}

func (r *Record) expired(now time.Time) bool {
	return r.Counting && !r.Status.Ended() && !now.Before(r.Expires)
}

// wants reports whether the container and the files of a build are still needed.
func (r *Record) Wants(build string) bool {
	return r.exists() && !r.Status.Ended() && r.Place.Build == build
}

// settled reports whether no agent has anything left to do for the record.
func (r *Record) Settled() bool { return r.Status.Ended() && r.Place.Build == "" && len(r.Owed) == 0 }

// end keeps the place, which the agent of that engine clears once the container is gone.
func (r *Record) end(status Status, cause string, now time.Time) {
	r.Status, r.Error, r.Ended = status, cause, now
	r.Claim, r.Password = Claim{}, ""
	if status == Terminated && !r.Expires.IsZero() && r.Expires.After(now) {
		r.Expires = now.Truncate(time.Second)
	}
}

func (r *Record) Fail(cause string, now time.Time) {
	r.end(Failed, cause, now)
	r.OweOutcome()
}

// queue gives up the container, and waits for a new build.
func (r *Record) Queue() { r.Status, r.Claim, r.Place = InProgress, Claim{}, Placement{} }

func (r *Record) address(port int) string { return net.JoinHostPort(r.Place.Host, strconv.Itoa(port)) }

// browserURL fills in all of Browser's login but the password, and a first query.
func (r *Record) browserURL() string {
	query := url.Values{
		"dbms": {"bolt://" + User + "@" + r.address(r.Ports.Bolt)}, "db": {"neo4j"},
		"cmd": {"edit"}, "arg": {neo4jdb.SampleQuery(r.Counts.Relationships > 0)},
	}
	return "http://" + r.address(r.Ports.HTTP) + "/browser/?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

func (r *Record) view(now time.Time) Snapshot {
	s := Snapshot{
		Name: r.Name, Status: r.Status, Error: r.Error, Warnings: append([]string{}, r.Warnings...), User: User, Counts: r.Counts,
		All: r.Query.All, Labels: append([]string{}, r.Query.Labels...), Types: append([]string{}, r.Query.Types...),
		Neighbors: r.Query.Neighbors, Retain: r.Retain.String(), Requested: r.Requested.Truncate(time.Second),
	}
	if !r.Query.All {
		s.From, s.To = new(r.Query.From), new(r.Query.To)
	}
	if !r.Expires.IsZero() {
		s.Expires = new(r.Expires)
	}
	s.Pending = r.Place.Container != "" && !r.Place.Stops.Equal(r.Expires)
	switch {
	case r.Status.Ended():
		s.Pending = r.Place.Build != ""
	case r.Status == Active:
		s.URL, s.BoltURL, s.Password = r.browserURL(), "bolt://"+r.address(r.Ports.Bolt), r.Password
	case r.Claimed(now):
		s.Phase, s.Progress = r.Claim.Progress.Phase, new(r.Claim.Progress)
	case now.Before(r.Claim.Until):
		s.Phase = WaitingForPort
	default:
		s.Phase = WaitingForAgent
	}
	return s
}

func (r *Record) terminate() {
	if r.Status == Terminated {
		return
	}
	unanswered := r.Status == InProgress && !r.Counting
	r.end(Terminated, "", time.Now().UTC())
	if unanswered {
		r.OweOutcome()
	}
}

// release ends a claim. A container that was verified is worth keeping; half a build is not.
func (r *Record) Release() {
	if r.Claim = (Claim{}); r.Place.Container == "" {
		r.Queue()
	}
}

func (r *Record) expire() {
	if r.expired(time.Now()) {
		r.end(Terminated, "", r.Expires)
	}
}

// KeepUntil postpones the expiry. It never brings it forward.
func (r *Record) KeepUntil(expires time.Time) { r.Expires = later(r.Expires, expires) }

// ExpiryOnActivation returns when the snapshot would expire if it became active now. One that has been active before
// gets no more time for having lost its container.
func (r *Record) ExpiryOnActivation(zone *time.Location) time.Time {
	if r.Counting {
		return r.Expires
	}
	return later(r.Expires, expiryAfter(r.Retain, zone))
}
