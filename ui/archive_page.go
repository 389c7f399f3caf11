package ui

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/agents/scheduler/heartbeat"
	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/lifecycle"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/chart"
)

// An archivePage is the data of templates/archive.html.
type archivePage struct {
	rangeread.Coverage
	Chart       *chart.Chart
	CountTables []countTable
	Runs        []runView
	Running     *runView
	Agent       heartbeat.Record // of the archival agent
	LegalHolds  []holdView
	Removals    []removalView
}

// A holdView is a row of the legal holds.
type holdView struct {
	legalhold.Hold
	Covers string
}

// A removalView is a row of the erasures and expiries.
type removalView struct {
	*lifecycle.Record
	Cause string
}

// removalsShown is how many of the last erasures and expiries the page lists.
const removalsShown = 10

func (s *Site) showArchive(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	page, err := s.loadArchivePage(r.Context(), service.Archive)
	if err != nil {
		return err
	}
	if !personOf(r).IsAdmin() {
		// Their reasons tell of lawsuits, and of people who have asked to be forgotten.
		page.LegalHolds = nil
		page.Removals = nil
	}
	s.render(w, r, http.StatusOK, "archive", frame{
		Title:        "Archive",
		Tab:          "/archive",
		PollPath:     "/archive",
		PollInterval: pollInterval(page.Running != nil),
		Page:         page,
	})
	return nil
}

func (s *Site) loadArchivePage(ctx context.Context, archive archival.Archive) (archivePage, error) {
	var page archivePage
	var reports []runs.Report
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		page.Coverage, err = s.cachedCoverage(ctx, archive)
		return err
	})
	group.Go(func() (err error) {
		reports, err = runs.Runs(ctx, archive, defaultRunLimit)
		return err
	})
	group.Go(func() (err error) {
		page.Agent, err = heartbeat.Read(ctx, archive)
		return err
	})
	group.Go(func() error {
		holds, err := legalhold.Load(ctx, archive)
		for _, hold := range holds.InForce() {
			page.LegalHolds = append(page.LegalHolds, holdView{Hold: hold, Covers: hold.Describe(s.Zone)})
		}
		return err
	})
	group.Go(func() error {
		records, err := lifecycle.Records(ctx, archive, removalsShown)
		for i, record := range records {
			page.Removals = append(page.Removals, removalView{Record: &records[i], Cause: record.Why(s.Zone)})
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return archivePage{}, err
	}

	for i := range reports {
		run := runView{Report: &reports[i]}
		page.Runs = append(page.Runs, run)
		if run.State == runs.Running {
			page.Running = &run
		}
	}
	page.Chart = chart.New(page.Coverage)
	page.CountTables = []countTable{
		{Title: "Labels", Kind: "Nodes", Rows: countRows(totalsOf(page.Labels))},
		{Title: "Relationship types", Kind: "Relationships", Rows: countRows(totalsOf(page.Types))},
	}
	page.CountTables = append(page.CountTables, contextTables(page.Context)...)
	return page, nil
}
