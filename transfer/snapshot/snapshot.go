package snapshot

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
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
)

// User is the login of every snapshot.
const User = "neo4j"

// A Snapshot is what people are shown of a Record. Its URLs and its password are set only while it is Active.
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
	rangeread.Counts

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

	inList bool // it comes from Service.List
}

// Waiting reports whether the snapshot is queued, and no agent is working on it.
func (s Snapshot) Waiting() bool { return s.Phase == WaitingForAgent || s.Phase == WaitingForPort }

// Range describes the snapshot's dates and subjects for people.
func (s Snapshot) Range(zone *time.Location) string {
	query := rangeread.Query{All: s.All, Selection: subject.Selection{Subjects: s.Subjects, Along: s.Along}}
	if s.From != nil {
		query.From = *s.From
		query.To = *s.To
	}
	return query.Describe(zone)
}

// MarshalJSON leaves the member "password" out of a list's entries.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	type fields Snapshot // This type lacks MarshalJSON, which would otherwise call itself.
	if !s.inList {
		return json.Marshal(fields(s))
	}
	type withoutPassword struct {
		fields
		Password string `json:"password,omitempty"` // It hides the embedded field, and is always empty.
	}
	return json.Marshal(withoutPassword{fields: fields(s)})
}

// view returns what people are shown of a record. Its lists are never nil, so that they are lists in JSON too.
func (r *Record) view(now time.Time) Snapshot {
	view := Snapshot{
		Name:      r.Name,
		Status:    r.Status,
		Error:     r.Error,
		Warnings:  append([]string{}, r.Warnings...),
		User:      User,
		Counts:    r.Counts,
		All:       r.Query.All,
		Labels:    append([]string{}, r.Query.Labels...),
		Types:     append([]string{}, r.Query.Types...),
		Neighbors: r.Query.Neighbors,
		Context:   cmp.Or(r.Query.Context, rangeread.Whole),
		Subjects:  append([]format.Entity{}, r.Query.Subjects...),
		Along:     append([]subject.Path{}, r.Query.Along...),
		Retain:    r.Retain.String(),
		Requested: r.Requested.Truncate(time.Second),
		Pending:   r.containerIsOutdated(),
	}
	if r.Query.HasPeriod() {
		view.From = new(r.Query.From)
		view.To = new(r.Query.To)
	}
	if !r.Expires.IsZero() {
		view.Expires = new(r.Expires)
	}
	switch {
	case r.Status.Ended():
		// It has neither an address nor a phase.
	case r.Status == Active:
		view.URL = r.browserURL()
		view.BoltURL = "bolt://" + r.address(r.Ports.Bolt)
		view.Password = r.Password
	case r.IsClaimed(now):
		view.Phase = r.Claim.Progress.Phase
		view.Progress = new(r.Claim.Progress)
	case now.Before(r.Claim.Until):
		view.Phase = WaitingForPort
	default:
		view.Phase = WaitingForAgent
	}
	return view
}

// containerIsOutdated reports whether an agent has yet to remove the container, or to give it a new expiry.
func (r *Record) containerIsOutdated() bool {
	if r.Status.Ended() {
		return r.Location.Build != ""
	}
	return r.Location.ContainerID != "" && !r.Location.StopsAt.Equal(r.Expires)
}

// browserURL opens Neo4j Browser with a first query, and with all of the login filled in but the password.
func (r *Record) browserURL() string {
	parameters := url.Values{
		"dbms": {"bolt://" + User + "@" + r.address(r.Ports.Bolt)},
		"db":   {"neo4j"},
		"cmd":  {"edit"},
		"arg":  {neo4jdb.SampleQuery(r.Counts.Relationships > 0)},
	}
	encoded := strings.ReplaceAll(parameters.Encode(), "+", "%20")
	return "http://" + r.address(r.Ports.HTTP) + "/browser/?" + encoded
}
