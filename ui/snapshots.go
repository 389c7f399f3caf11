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

	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

const (
	pageRows = 15
	// A failure stays among the current snapshots for so long after its request, if it is one of the latest few.
	failureLife, failuresShown = 24 * time.Hour, 3
)

// A snapshotView is a snapshot with the words that a page needs.
type snapshotView struct {
	snapshot.Snapshot
	Range string
	Form  extendForm
}

// State is the word on the snapshot's badge.
func (v snapshotView) State() string {
	switch {
	case v.Waiting():
		return "Waiting"
	case v.Status == snapshot.InProgress:
		return "Building"
	}
	return string(v.Status[:1]) + strings.ToLower(string(v.Status[1:]))
}

func (s *Site) view(shown snapshot.Snapshot) snapshotView {
	view := snapshotView{Snapshot: shown, Range: "The whole archive", Form: extendForm{Name: shown.Name, Retain: strings.TrimSuffix(shown.Retain, "d")}}
	if !shown.All {
		view.Range = shown.Range(s.Zone)
	}
	return view
}

// builders says whether anybody would carry out a request.
type builders struct {
	Missing bool
	Problem string // why those that are alive cannot work
}

func readBuilders(ctx context.Context, service *snapshot.Service) (builders, error) {
	agents, err := service.Agents(ctx)
	if err != nil || slices.ContainsFunc(agents, snapshot.Heartbeat.Able) {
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

func (s *Site) showSnapshots(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	var page snapshotsPage
	var snapshots, past []snapshot.Snapshot
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { snapshots, err = service.List(ctx); return err })
	group.Go(func() (err error) { page.Builders, err = readBuilders(ctx, service); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	query, busy, failures := r.URL.Query(), false, 0
	for _, shown := range snapshots {
		busy = busy || shown.Status == snapshot.InProgress || shown.Pending
		if shown.Status == snapshot.Failed && time.Since(shown.Requested) < failureLife && failures < failuresShown {
			failures++
		} else if shown.Status.Ended() {
			past = append(past, shown)
			continue
		}
		page.Current = append(page.Current, s.view(shown))
		if shown.Name == query.Get("extended") && shown.Expires != nil {
			page.Extended = new(s.view(shown))
		}
	}
	if err := addPasswords(r.Context(), service, page.Current); err != nil {
		return err
	}
	page.Past = s.history(past, query)
	s.render(w, http.StatusOK, "snapshots", frame{Title: "Snapshots", Tab: "/", Poll: r.URL.RequestURI(), Every: pace(busy), Page: page})
	return nil
}

func addPasswords(ctx context.Context, service *snapshot.Service, views []snapshotView) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, view := range views {
		if view.Status == snapshot.Active {
			group.Go(func() (err error) { views[i].Snapshot, err = service.Get(ctx, view.Name); return err })
		}
	}
	return group.Wait()
}

func (s *Site) history(past []snapshot.Snapshot, query url.Values) history {
	h := history{Search: strings.TrimSpace(query.Get("search")), All: len(past)}
	var matches []snapshotView
	for _, shown := range past {
		view := s.view(shown)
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
