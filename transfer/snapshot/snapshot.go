package snapshot

import (
	"encoding/json"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// A Status is the state of a snapshot. The package comment lists the transitions.
type Status string

// The statuses.
const (
	InProgress Status = "INPROGRESS"
	Active     Status = "ACTIVE"
	Failed     Status = "ERROR"
	Terminated Status = "TERMINATED"
)

// Ended reports whether the snapshot is over, which frees its name.
func (s Status) Ended() bool { return s == Failed || s == Terminated }

// The phases of a snapshot that is in progress while no agent works on it.
const (
	WaitingForAgent = "waiting for an agent"
	WaitingForPort  = "waiting for a free port"
	WaitingForRoom  = "waiting for another snapshot to end" // without ports, under snapshots.max_active
)

// An EndReason says why a snapshot has ended.
type EndReason string

// The reasons.
const (
	EndExpired    EndReason = "expired"
	EndTerminated EndReason = "terminated"
	EndFailed     EndReason = "failed"
)

// User is the login of every snapshot.
const User = "neo4j"

// A Snapshot is what people are shown of a Record. URL, BoltURL and Password are set only while it is Active. They are
// those of its published ports. If it has none, they are the gateway's, which takes no shared password.
type Snapshot struct {
	Name     string     `json:"name"`
	Status   Status     `json:"status"`
	Phase    string     `json:"phase"`
	Error    string     `json:"error"`
	Warnings []string   `json:"warnings"`
	From     *time.Time `json:"from"`    // nil with All, and for subjects in all years
	To       *time.Time `json:"to"`      // exclusive
	Expires  *time.Time `json:"expires"` // nil until it is known; once terminated, when that was
	URL      string     `json:"url"`
	BoltURL  string     `json:"bolt_url"`
	User     string     `json:"user"`
	Password string     `json:"password"`
	// GatewayURL opens Neo4j Browser under the page's login, or says what has become of the snapshot.
	GatewayURL string `json:"gateway_url"`
	rangeread.Counts

	Owner     string     `json:"owner"`
	Ended     *time.Time `json:"ended"`
	EndReason EndReason  `json:"end_reason"`
	EndedBy   string     `json:"ended_by,omitempty"`

	All       bool                    `json:"all"`
	Labels    []string                `json:"labels"`
	Types     []string                `json:"types"`
	Neighbors bool                    `json:"neighbors"`
	Context   rangeread.ContextChoice `json:"context"`
	Subjects  []format.Entity         `json:"subjects"`
	Along     []subject.Path          `json:"along"`
	Retain    string                  `json:"retain"`
	Requested time.Time               `json:"requested"`
	Progress  *progress.Reading       `json:"progress,omitempty"` // of the phase, while an agent works on it
	// Pending says that an agent has yet to carry out an extension, or to remove the container.
	Pending bool `json:"pending"`
	// StillRuns says that the snapshot was terminated, and that no agent has removed its container yet.
	StillRuns bool `json:"still_runs,omitempty"`
	// Existed says that a request to create it found it there.
	Existed bool `json:"existed,omitempty"`

	HasPorts  bool `json:"-"` // it publishes ports, or did so last
	MayChange bool `json:"-"` // whether the caller may

	hidesPassword bool
}

// Waiting reports whether the snapshot is queued: no agent works on it, or its engine holds the build up.
func (s Snapshot) Waiting() bool {
	isUnclaimed := s.Phase == WaitingForAgent || s.Phase == WaitingForPort || s.Phase == WaitingForRoom
	return isUnclaimed || s.HeldUpBy() != ""
}

// HeldUpBy returns the engine's reason for not going on with a build, such as a pod that no node has room for.
func (s Snapshot) HeldUpBy() string {
	if s.Progress == nil {
		return ""
	}
	return s.Progress.Waiting
}

// Range describes the snapshot's dates and subjects for people.
func (s Snapshot) Range(zone *time.Location) string {
	query := rangeread.Query{All: s.All, Selection: subject.Selection{Subjects: s.Subjects, Along: s.Along}}
	if s.From != nil {
		query.From = *s.From
		query.To = *s.To
	}
	return query.Describe(zone)
}

// MarshalJSON leaves the member "password" out of a list's entries, and out of what an analyst is shown.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	type fields Snapshot // This type lacks MarshalJSON, which would otherwise call itself.
	if !s.hidesPassword {
		return json.Marshal(fields(s))
	}
	type withoutPassword struct {
		fields
		Password string `json:"password,omitempty"` // It hides the embedded field, and is always empty.
	}
	return json.Marshal(withoutPassword{fields: fields(s)})
}
