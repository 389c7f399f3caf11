package ui

import (
	"cmp"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

type archivePage struct {
	rangeread.Coverage
	Chart    *chart
	Holdings []holdings
	Runs     []runView
	Running  *runView
	Agent    heartbeat.Record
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

func holdingsOf(title, kind string, tallies map[string]archival.MonthlyCounts) holdings {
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

func (s *Site) showArchive(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	var page archivePage
	var reports []runs.Report
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { page.Coverage, err = s.coverage.read(ctx, service.Archive, s.Zone); return err })
	group.Go(func() (err error) { reports, err = runs.Runs(ctx, service.Archive, listedRuns); return err })
	group.Go(func() (err error) { page.Agent, err = heartbeat.Read(ctx, service.Archive); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	for i := range reports {
		page.Runs = append(page.Runs, runView{&reports[i]})
		if reports[i].State == runs.Running {
			page.Running = &runView{&reports[i]}
		}
	}
	page.Chart = newChart(page.Coverage)
	page.Holdings = []holdings{holdingsOf("Labels", "Nodes", page.Labels), holdingsOf("Relationship types", "Relationships", page.Types)}
	s.render(w, http.StatusOK, "archive", frame{Title: "Archive", Tab: "/archive", Poll: "/archive", Every: pace(page.Running != nil), Page: page})
	return nil
}
