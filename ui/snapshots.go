package ui

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/transfer"
)

const (
	pageRows = 15
	// A failure stays among the current snapshots for so long after its request, if it is one of the latest few.
	failureLife, failuresShown = 24 * time.Hour, 3
)

// A snapshotView is a snapshot with the words that a page needs.
type snapshotView struct {
	transfer.Snapshot
	Range string
	Form  extendForm
}

// State is the word on the snapshot's badge.
func (v snapshotView) State() string {
	switch {
	case v.Waiting():
		return "Waiting"
	case v.Status == transfer.InProgress:
		return "Building"
	}
	return string(v.Status[:1]) + strings.ToLower(string(v.Status[1:]))
}

func (s *Site) view(snapshot transfer.Snapshot) snapshotView {
	view := snapshotView{Snapshot: snapshot, Range: "The whole archive", Form: extendForm{Name: snapshot.Name, Retain: strings.TrimSuffix(snapshot.Retain, "d")}}
	if !snapshot.All {
		view.Range = snapshot.Range(s.Zone)
	}
	return view
}

// builders says whether anybody would carry out a request.
type builders struct {
	Missing bool
	Problem string // why those that are alive cannot work
}

func readBuilders(ctx context.Context, service *transfer.Service) (builders, error) {
	agents, err := service.Agents(ctx)
	if err != nil || slices.ContainsFunc(agents, transfer.Heartbeat.Able) {
		return builders{}, err
	}
	if len(agents) > 0 {
		return builders{Missing: true, Problem: agents[0].Problem}, nil
	}
	return builders{Missing: true}, nil
}

type snapshotsPage struct {
	Builders builders
	Extended *snapshotView // by the request that led here
	Current  []snapshotView
	Past     history
}

// A history is one page of the snapshots that have ended.
type history struct {
	Rows                 []snapshotView
	Search               string
	All                  int // before the search
	First, Last, Matches int
	Newer, Older         string // links
}

func (s *Site) showSnapshots(w http.ResponseWriter, r *http.Request, service *transfer.Service) error {
	var page snapshotsPage
	var snapshots, past []transfer.Snapshot
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { snapshots, err = service.List(ctx); return err })
	group.Go(func() (err error) { page.Builders, err = readBuilders(ctx, service); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	query, busy, failures := r.URL.Query(), false, 0
	for _, snapshot := range snapshots {
		busy = busy || snapshot.Status == transfer.InProgress || snapshot.Pending
		if snapshot.Status == transfer.Failed && time.Since(snapshot.Requested) < failureLife && failures < failuresShown {
			failures++
		} else if snapshot.Status.Ended() {
			past = append(past, snapshot)
			continue
		}
		page.Current = append(page.Current, s.view(snapshot))
		if snapshot.Name == query.Get("extended") && snapshot.Expires != nil {
			page.Extended = new(s.view(snapshot))
		}
	}
	if err := addPasswords(r.Context(), service, page.Current); err != nil {
		return err
	}
	page.Past = s.history(past, query)
	s.render(w, http.StatusOK, "snapshots", frame{Title: "Snapshots", Tab: "/", Poll: r.URL.RequestURI(), Every: pace(busy), Page: page})
	return nil
}

func addPasswords(ctx context.Context, service *transfer.Service, views []snapshotView) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, view := range views {
		if view.Status == transfer.Active {
			group.Go(func() (err error) { views[i].Snapshot, err = service.Get(ctx, view.Name); return err })
		}
	}
	return group.Wait()
}

func (s *Site) history(past []transfer.Snapshot, query url.Values) history {
	h := history{Search: strings.TrimSpace(query.Get("search")), All: len(past)}
	var matches []snapshotView
	for _, snapshot := range past {
		view := s.view(snapshot)
		if strings.Contains(strings.ToLower(view.Name+" "+view.Range+" "+view.State()), strings.ToLower(h.Search)) {
			matches = append(matches, view)
		}
	}
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(1, min(number, (len(matches)+pageRows-1)/pageRows))
	h.First, h.Last, h.Matches = (number-1)*pageRows+1, min(number*pageRows, len(matches)), len(matches)
	h.Rows = matches[h.First-1 : h.Last]
	link := func(number int) string {
		return s.link("/?" + url.Values{"page": {strconv.Itoa(number)}, "search": {h.Search}}.Encode() + "#past")
	}
	if number > 1 {
		h.Newer = link(number - 1)
	}
	if h.Last < h.Matches {
		h.Older = link(number + 1)
	}
	return h
}
