package ui

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// wholeArchive is shown as the range of a request that has no dates.
const wholeArchive = "The whole archive"

// An estimate says how much the form for a new snapshot selects. It is the data of the template "estimate".
type estimate struct {
	rangeread.Counts
	Range             string   // empty until the form has one
	FirstDay, LastDay string   // for marking the range in the chart; empty for the whole archive
	Problem           string   // why the form selects nothing
	IsEmpty           bool     // the range has no due data, whatever the context has
	Warnings          []string // of what the archive does not have of the range
}

// showEstimate sends only the estimate, which form.js puts into the page while the form is being filled in.
func (s *Site) showEstimate(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	request, err := readSnapshotForm(r)
	if err != nil {
		return err
	}
	result, err := s.estimate(r.Context(), service, request)
	if err != nil {
		return err
	}
	writeHTML(w, http.StatusOK, s.templates["new"].Lookup("estimate"), result)
	return nil
}

// estimate counts what a request selects. A request that is incomplete or refused is not an error here.
func (s *Site) estimate(ctx context.Context, service *snapshot.Service, request snapshot.Request) (estimate, error) {
	hasRange := request.All || (request.From != "" && request.To != "")
	if !hasRange {
		return estimate{}, nil
	}
	query, err := withoutUnusedDates(request).Query(s.Zone)
	if refused, ok := snapshot.AsRefusal(err); ok {
		return estimate{Problem: refused.Message()}, nil
	}
	if err != nil {
		return estimate{}, err
	}
	result := estimate{Range: wholeArchive}
	if !query.All {
		lastInstant := query.To.Add(-time.Nanosecond)
		result.Range = query.Describe(s.Zone)
		result.FirstDay = query.From.In(s.Zone).Format(time.DateOnly)
		result.LastDay = lastInstant.In(s.Zone).Format(time.DateOnly)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		result.Counts, err = rangeread.Estimate(ctx, service.Archive, query)
		return err
	})
	group.Go(func() (err error) {
		result.Warnings, err = rangeread.PartialWarnings(ctx, service.Archive, query, s.Zone)
		return err
	})
	group.Go(func() (err error) {
		result.IsEmpty, err = rangeread.IsEmpty(ctx, service.Archive, query)
		return err
	})
	err = group.Wait()
	return result, err
}
