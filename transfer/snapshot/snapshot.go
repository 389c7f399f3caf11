// Package snapshot brings archived data back. A snapshot's record in the archive says what should be: a Service changes
// records on behalf of people, and an Agent makes one Docker engine match them.
package snapshot

import (
	"encoding/json"
	"time"

	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
)

// A Status is where a snapshot is in its life.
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

// The phases of a snapshot that nobody is working on.
const (
	WaitingForAgent = "waiting for an agent"
	WaitingForPort  = "waiting for a free port"
)

// User is the login of every snapshot.
const User = "neo4j"

// A Snapshot is what people are shown of one. Its links and its password are set only while it is Active.
type Snapshot struct {
	Name     string     `json:"name"`
	Status   Status     `json:"status"`
	Phase    string     `json:"phase"`
	Error    string     `json:"error"`
	Warnings []string   `json:"warnings"`
	From     *time.Time `json:"from"`    // nil with All
	To       *time.Time `json:"to"`      // exclusive
	Expires  *time.Time `json:"expires"` // nil until it is known; once terminated, when that was
	URL      string     `json:"url"`
	BoltURL  string     `json:"bolt_url"`
	User     string     `json:"user"`
	Password string     `json:"password"`
	rangeread.Counts

	All       bool              `json:"all"`
	Labels    []string          `json:"labels"`
	Types     []string          `json:"types"`
	Neighbors bool              `json:"neighbors"`
	Retain    string            `json:"retain"`
	Requested time.Time         `json:"requested"`
	Progress  *progress.Reading `json:"progress,omitempty"` // of the phase, while an agent works on it
	// Pending says that an agent has yet to carry out an extension, or to remove the container.
	Pending bool `json:"pending"`

	listed bool
}

// Waiting reports whether the snapshot is queued, and nobody is working on it.
func (s Snapshot) Waiting() bool { return s.Phase == WaitingForAgent || s.Phase == WaitingForPort }

// Range words the snapshot's dates for people.
func (s Snapshot) Range(zone *time.Location) string {
	if s.All {
		return rangeread.Query{All: true}.Describe(zone)
	}
	return rangeread.Query{From: *s.From, To: *s.To}.Describe(zone)
}

// MarshalJSON leaves the password out of a list's entries.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	type fields Snapshot
	if !s.listed {
		return json.Marshal(fields(s))
	}
	return json.Marshal(struct {
		fields
		Password string `json:"password,omitempty"`
	}{fields: fields(s)})
}
