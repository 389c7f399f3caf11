package ui

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	// The latest few failures stay among the current snapshots for a while after their request, so that they are seen.
	maxRecentFailures = 3
	recentFailureAge  = 24 * time.Hour

	maxConcurrentReads = 8
)

// A snapshotsPage is the data of templates/snapshots.html.
type snapshotsPage struct {
	TransferAgents transferAgents
	Extended       *snapshotView // the one that the visitor has just extended, if any
	Existed        *snapshotView // the one that the visitor has just asked for, if it was there already
	Current        []snapshotView
	Past           history
}

// A snapshotView is a snapshot with what the templates need beside it.
type snapshotView struct {
	snapshot.Snapshot
	Range      string
	ExtendForm extendForm
	// CreateURL leads to the form with this selection. It is empty for subjects, whose keys are not stored.
	CreateURL string
	// Superseded says that its name has been used again.
	Superseded bool
}

func (s *Site) viewOf(snap snapshot.Snapshot) snapshotView {
	return snapshotView{
		Snapshot:   snap,
		Range:      capitalized(snap.Range(s.Zone)),
		ExtendForm: extendForm{Name: snap.Name, Retain: ageAsTyped(snap.Retain)},
		CreateURL:  s.createURL(snap),
	}
}

// BrowserPath is the route of the snapshot's Neo4j Browser.
func (v snapshotView) BrowserPath() string { return browserPath(v.Name) }

// Badge is the word that shows the snapshot's status.
func (v snapshotView) Badge() string {
	switch {
	case v.Waiting():
		return "Waiting"
	case v.Status == snapshot.InProgress:
		return "Building"
	case v.StillRuns:
		return "Stopping"
	case v.EndReason == snapshot.EndExpired:
		return "Expired"
	default:
		status := string(v.Status) // It is in capitals.
		return status[:1] + strings.ToLower(status[1:])
	}
}

func (s *Site) showSnapshots(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	var snapshots, superseded []snapshot.Snapshot
	var agents transferAgents
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) {
		snapshots, err = service.List(ctx)
		return err
	})
	group.Go(func() (err error) {
		superseded, err = service.ListSuperseded(ctx)
		return err
	})
	group.Go(func() (err error) {
		agents, err = readTransferAgents(ctx, service)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	page := s.newSnapshotsPage(snapshots, superseded, r.URL.Query())
	page.TransferAgents = agents
	if err := addPasswords(r.Context(), service, page.Current); err != nil {
		return err
	}
	s.render(w, r, http.StatusOK, "snapshots", frame{
		Title:        "Snapshots",
		Tab:          "/",
		PollPath:     r.URL.RequestURI(),
		PollInterval: pollInterval(slices.ContainsFunc(snapshots, isChanging)),
		Page:         page,
	})
	return nil
}

func isChanging(snap snapshot.Snapshot) bool {
	return snap.Status == snapshot.InProgress || snap.Pending
}

// newSnapshotsPage divides the snapshots, which are newest first, into the current and the past ones.
func (s *Site) newSnapshotsPage(snapshots, superseded []snapshot.Snapshot, query url.Values) snapshotsPage {
	var page snapshotsPage
	var past []snapshotView
	failuresShown := 0
	for _, snap := range snapshots {
		view := s.viewOf(snap)
		failedRecently := snap.Status == snapshot.Failed && time.Since(snap.Requested) < recentFailureAge
		if failedRecently && failuresShown < maxRecentFailures {
			failuresShown++
		} else if snap.Status.Ended() && !snap.StillRuns {
			past = append(past, view)
			continue
		}
		page.Current = append(page.Current, view)
		if snap.Name == query.Get("extended") && snap.Expires != nil && !snap.Status.Ended() {
			page.Extended = new(view)
		}
		if snap.Name == query.Get("existed") && !snap.Status.Ended() {
			page.Existed = new(view)
		}
	}
	for _, snap := range superseded {
		view := s.viewOf(snap)
		view.Superseded = true
		past = append(past, view)
	}
	slices.SortStableFunc(past, func(a, b snapshotView) int { return b.Requested.Compare(a.Requested) })
	page.Past = s.newHistory(past, query)
	return page
}

// addPasswords reads each snapshot with a published password by itself, since a list leaves out the passwords.
func addPasswords(ctx context.Context, service *snapshot.Service, views []snapshotView) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentReads)
	for i, view := range views {
		if view.Status != snapshot.Active || !view.HasPorts || service.Caller.IsAnalyst {
			continue
		}
		group.Go(func() (err error) {
			views[i].Snapshot, err = service.Get(ctx, view.Name)
			return err
		})
	}
	return group.Wait()
}

// transferAgents says whether any agent would carry out a request. It is the data of the template "transfer-agents".
type transferAgents struct {
	NoneAble bool
	Problem  string // why those that are alive cannot work
}

func readTransferAgents(ctx context.Context, service *snapshot.Service) (transferAgents, error) {
	alive, err := service.Agents(ctx)
	switch {
	case err != nil:
		return transferAgents{}, err
	case len(alive) == 0:
		return transferAgents{NoneAble: true}, nil
	case !slices.ContainsFunc(alive, snapshot.Heartbeat.Able):
		return transferAgents{NoneAble: true, Problem: alive[0].Problem}, nil
	default:
		return transferAgents{}, nil
	}
}
