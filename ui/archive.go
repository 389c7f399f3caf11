package ui

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/agents"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/slice"
	"github.com/coldgraph/coldgraph/transfer"
)

type archivePage struct {
	slice.Coverage
	Chart    *chart
	Holdings []holdings
	Runs     []runView
	Running  *runView
	Agent    agents.Heartbeat
}

// holdings are the labels, or the relationship types, largest first.
type holdings struct {
	Title, Kind string
	Rows        []holding
}

type holding struct {
	Name  string
	Count int64
	Share percentage // of the largest
}

func holdingsOf(title, kind string, tallies map[string]elastic.Tally) holdings {
	h := holdings{Title: title, Kind: kind}
	for name, tally := range tallies {
		h.Rows = append(h.Rows, holding{Name: name, Count: tally.Count})
	}
	slices.SortFunc(h.Rows, func(a, b holding) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	for i, row := range h.Rows {
		h.Rows[i].Share = max(1, 100*percentage(row.Count)/percentage(max(1, h.Rows[0].Count)))
	}
	return h
}

func (s *Site) showArchive(w http.ResponseWriter, r *http.Request, service *transfer.Service) error {
	var page archivePage
	var runs []archival.Report
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { page.Coverage, err = s.coverage.read(ctx, service.Archive, s.Zone); return err })
	group.Go(func() (err error) { runs, err = archival.Runs(ctx, service.Archive, listedRuns); return err })
	group.Go(func() (err error) { page.Agent, err = agents.ReadHeartbeat(ctx, service.Archive); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	for i := range runs {
		page.Runs = append(page.Runs, runView{&runs[i]})
		if runs[i].State == archival.Working {
			page.Running = &runView{&runs[i]}
		}
	}
	page.Chart = newChart(page.Coverage)
	page.Holdings = []holdings{holdingsOf("Labels", "Nodes", page.Labels), holdingsOf("Relationship types", "Relationships", page.Types)}
	s.render(w, http.StatusOK, "archive", frame{Title: "Archive", Tab: "/archive", Poll: "/archive", Every: pace(page.Running != nil), Page: page})
	return nil
}

func (s *Site) showRun(w http.ResponseWriter, r *http.Request, service *transfer.Service) error {
	id, err := format.ParseRunID(r.PathValue("run"))
	if err != nil {
		return refuse(http.StatusNotFound, "%.200v", err)
	}
	report, err := archival.FindRun(r.Context(), service.Archive, id)
	if err != nil {
		return err
	}
	if report == nil {
		return refuse(http.StatusNotFound, "this archive has no run %s; the Archive page lists the last ones", id)
	}
	f := frame{Title: "Run " + id.String(), Tab: "/archive", Page: runView{report}}
	if report.Finished.IsZero() {
		f.Poll, f.Every = "/runs/"+id.String(), pace(report.State == archival.Working)
	}
	s.render(w, http.StatusOK, "run", f)
	return nil
}

// A runView is a report with the words that a page needs.
type runView struct{ *archival.Report }

// Took is empty until the run is over.
func (v runView) Took() string {
	if v.Finished.IsZero() {
		return ""
	}
	return span(v.Finished.Sub(v.Started))
}

// Rate is the entities handled in a second.
func (v runView) Rate() int64 { return int64(v.Progress.Rate(time.Now())) }

// Left is empty while the phase has no pace.
func (v runView) Left() string {
	if left, known := v.Progress.Left(time.Now()); known {
		return span(left)
	}
	return ""
}

type receiptRow struct {
	Name  string
	Total bool
	archival.Counts
}

// Rows lists all nodes and each label, and then all relationships and each type.
func (v runView) Rows() (rows []receiptRow) {
	add := func(title string, total archival.Counts, parts map[string]*archival.Counts) {
		rows = append(rows, receiptRow{title, true, total})
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			rows = append(rows, receiptRow{labelName(name), false, *parts[name]})
		}
	}
	add("Nodes", v.Nodes, v.Labels)
	add("Relationships", v.Relationships, v.Types)
	return rows
}

// Noun says what a problem is about.
func (runView) Noun(problem archival.Problem) string {
	if problem.Kind == format.Link {
		return "relationship"
	}
	return "node"
}
