package snapshot

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
)

// GatewayPath is the path on the page's site under which a snapshot's Browser is at /browser/.
func GatewayPath(name string) string { return "/s/" + name }

// view returns what the caller is shown of a record. Its lists are never nil, so that they are lists in JSON too.
func (s *Service) view(r *Record) Snapshot {
	view := Snapshot{
		Name:       r.Name,
		Status:     r.Status,
		Error:      r.Error,
		Warnings:   append([]string{}, r.Warnings...),
		User:       User,
		GatewayURL: s.Site.SiteURL() + GatewayPath(r.Name) + "/browser/",
		Counts:     r.Counts,
		Owner:      r.Owner.Name,
		All:        r.Query.All,
		Labels:     append([]string{}, r.Query.Labels...),
		Types:      append([]string{}, r.Query.Types...),
		Neighbors:  r.Query.Neighbors,
		Context:    cmp.Or(r.Query.Context, rangeread.Whole),
		Subjects:   append([]format.Entity{}, r.Query.Subjects...),
		Along:      append([]subject.Path{}, r.Query.Along...),
		Retain:     r.Retain.String(),
		Requested:  r.Requested.Truncate(time.Second),
		Pending:    r.containerIsOutdated(),
		HasPorts:   r.Ports.IsPublished(),
		MayChange:  s.Caller.mayChange(r),

		hidesPassword: s.Caller.IsAnalyst,
	}
	if r.Query.HasPeriod() {
		view.From = new(r.Query.From)
		view.To = new(r.Query.To)
	}
	if !r.Expires.IsZero() {
		view.Expires = new(r.Expires)
	}
	switch r.Status {
	case InProgress:
		view.addPhase(r)
	case Active:
		s.addURLs(&view, r)
	default:
		view.addEnd(r)
	}
	return view
}

func (s *Snapshot) addPhase(r *Record) {
	now := time.Now()
	switch {
	case r.IsClaimed(now):
		s.Phase = r.Claim.Progress.Phase
		s.Progress = new(r.Claim.Progress)
	case now.Before(r.Claim.Until):
		s.Phase = r.Claim.Progress.Phase
	default:
		s.Phase = WaitingForAgent
	}
}

func (s *Service) addURLs(view *Snapshot, r *Record) {
	if !view.HasPorts {
		view.URL = view.GatewayURL
		view.BoltURL = s.Site.DriverURL()
		return
	}
	view.URL = r.browserURL()
	view.BoltURL = "bolt://" + r.address(r.Ports.Bolt)
	if !s.Caller.IsAnalyst {
		view.Password = r.Password
	}
}

func (s *Snapshot) addEnd(r *Record) {
	s.EndReason = r.endReason()
	s.EndedBy = r.EndedBy
	if !r.EndedAt.IsZero() {
		s.Ended = new(r.EndedAt.Truncate(time.Second))
	}
	s.StillRuns = r.Location.ContainerID != "" && time.Now().Before(r.Location.StopsAt)
}

// containerIsOutdated reports whether an agent has yet to remove the container, or to give it a new expiry.
func (r *Record) containerIsOutdated() bool {
	if r.Status.Ended() {
		return r.Location.Build != ""
	}
	return r.Location.ContainerID != "" && !r.Location.StopsAt.Equal(r.Expires)
}

// browserURL opens Neo4j Browser on the published port, with a first query, and with all of the login filled in but the
// password.
func (r *Record) browserURL() string {
	parameters := url.Values{
		"dbms": {"bolt://" + User + "@" + r.address(r.Ports.Bolt)},
		"db":   {"neo4j"},
		"cmd":  {"edit"},
		"arg":  {r.firstQuery()},
	}
	encoded := strings.ReplaceAll(parameters.Encode(), "+", "%20")
	return "http://" + r.address(r.Ports.HTTP) + "/browser/?" + encoded
}

func (r *Record) firstQuery() string { return neo4jdb.SampleQuery(r.Counts.Relationships > 0) }
