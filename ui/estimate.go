package ui

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// An estimate says how much the form for a new snapshot selects. It is the data of the template "estimate".
type estimate struct {
	rangeread.Counts
	Range             string   // empty until the form has one
	FirstDay, LastDay string   // for marking the range in the chart; empty for the whole archive
	Problem           string   // why the form selects nothing
	IsExact           bool     // it was counted, and not sampled
	IsEmpty           bool     // the range has no due data, whatever the context has
	Warnings          []string // of what the archive does not have of the range

	// These two are for form.js.
	Name         string // suits the dates
	FaultyFields string // parted by spaces; known only if the form asks for them
}

// About is put before a count that may be off.
func (e estimate) About(count int64) string {
	if count == 0 || e.IsExact {
		return ""
	}
	return "≈ "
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
	result.Name = s.suggestName(request)
	if r.Form.Has("check") {
		faults := errorsByField(service.Faults(r.Context(), withoutUnusedDates(request)))
		result.FaultyFields = strings.Join(slices.Sorted(maps.Keys(faults)), " ")
	}
	writeHTML(w, http.StatusOK, s.templates["new"].Lookup("estimate"), result)
	return nil
}

// estimate counts what a request selects. A request that is incomplete or refused is not an error here.
func (s *Site) estimate(ctx context.Context, service *snapshot.Service, request snapshot.Request) (estimate, error) {
	hasRange := request.All || (request.From != "" && request.To != "")
	if !hasRange && len(request.Subjects) == 0 {
		return estimate{}, nil
	}
	result, err := s.estimateComplete(ctx, service, withoutUnusedDates(request))
	if refused, ok := snapshot.AsRefusal(err); ok {
		return estimate{Problem: refused.Message()}, nil
	}
	return result, err
}

// estimateComplete takes a request that has a range or a subject.
func (s *Site) estimateComplete(
	ctx context.Context, service *snapshot.Service, request snapshot.Request,
) (estimate, error) {
	query, err := service.Query(ctx, request)
	if err != nil {
		return estimate{}, err
	}
	result := estimate{Range: capitalized(query.Describe(s.Zone)), IsExact: query.HasSubjects()}
	if query.HasPeriod() {
		lastInstant := query.To.Add(-time.Nanosecond)
		result.FirstDay = query.From.In(s.Zone).Format(time.DateOnly)
		result.LastDay = lastInstant.In(s.Zone).Format(time.DateOnly)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		result.Counts, err = service.Estimate(ctx, query)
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
	result.Warnings = slices.Concat(query.SubjectWarnings, result.Counts.Warnings(), result.Warnings)
	return result, err
}
