package loss

import (
	"cmp"
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// An Assessment is all that an archive is known to have lost.
type Assessment struct {
	Losses Losses // by run, and then by index
	// DeletedIndices are the indices that are gone. Each has a loss, even if no report counts a document in it.
	DeletedIndices []string
	// Surpluses are the documents beyond those that their run counted. Only Inspect finds them all.
	Surpluses []Loss
}

// Assess makes all that was written visible, and finds the losses. It takes a few requests unless a document has gone
// since the last run, or a loss is open. It writes nothing, and a run may be writing meanwhile.
func Assess(ctx context.Context, archive archival.Archive) (*Assessment, error) {
	stored, err := loadRecord(ctx, archive)
	if err != nil {
		return nil, err
	}
	return assessFrom(ctx, archive, stored)
}

// Inspect is Assess without its shortcuts. It counts each run's documents apart, so that no surplus hides a loss.
func Inspect(ctx context.Context, archive archival.Archive, meter *progress.Meter) (*Assessment, error) {
	stored, err := loadRecord(ctx, archive)
	if err != nil {
		return nil, err
	}
	a, err := newAssessor(ctx, archive, stored.Losses, 0)
	if err != nil {
		return nil, err
	}
	return a.assess(ctx, a.reports, meter)
}

// assessFrom looks only at the runs after the record's baseline, if that still holds.
func assessFrom(ctx context.Context, archive archival.Archive, stored record) (*Assessment, error) {
	a, err := newAssessor(ctx, archive, stored.Losses, stored.Baseline.Before)
	if err != nil {
		return nil, err
	}
	holds, err := stored.Baseline.holds(ctx, archive)
	if err != nil {
		return nil, err
	}
	if !holds {
		return assessFrom(ctx, archive, record{Losses: stored.Losses})
	}
	suspects, err := a.suspects(ctx)
	if err != nil {
		return nil, err
	}
	return a.assess(ctx, suspects, nil)
}

// An assessor compares the archive with the reports of the runs from some run on.
type assessor struct {
	archive    archival.Archive
	names      format.Names
	reports    []runs.Report // oldest first, with those of the unfinished runs
	writtenOff Losses        // as recorded, of all runs
}

func newAssessor(
	ctx context.Context, archive archival.Archive, writtenOff Losses, since format.RunID,
) (*assessor, error) {
	reports, err := runs.Since(ctx, archive, since)
	if err != nil {
		return nil, err
	}
	// The reports were read before this refresh, so every document that they count is visible after it.
	if err := archive.Refresh(ctx); err != nil {
		return nil, err
	}
	return &assessor{archive: archive, names: archive.Names(), reports: reports, writtenOff: writtenOff}, nil
}

// assess counts the documents of the suspects. It takes the assessor's other runs to have lost none.
func (a *assessor) assess(ctx context.Context, suspects []runs.Report, meter *progress.Meter) (*Assessment, error) {
	shortfalls, surpluses, err := a.compare(ctx, suspects, meter)
	if err != nil {
		return nil, err
	}
	losses, err := a.explain(ctx, shortfalls)
	if err != nil {
		return nil, err
	}
	// A write-off of these runs that has met no shortfall is dropped, since a backup has brought its documents back.
	losses = append(losses, a.writtenOff.where(func(l Loss) bool { return !l.IsCounted() || !a.covers(l.Run) })...)

	deleted, err := a.archive.LostIndices(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range deleted {
		if !slices.ContainsFunc(losses, func(l Loss) bool { return l.Index == index && l.Cause != CopiedAgain }) {
			unknown := Uncounted(0, a.names.KindOf(index), 0)
			unknown.Index = index
			losses = append(losses, unknown)
		}
	}
	slices.SortStableFunc(losses, byRunAndIndex)
	slices.SortFunc(surpluses, byRunAndIndex)
	return &Assessment{Losses: losses, DeletedIndices: deleted, Surpluses: surpluses}, nil
}

// covers reports whether the assessor has a run's report.
func (a *assessor) covers(run format.RunID) bool { return a.reportOf(run) != nil }

func (a *assessor) reportOf(run format.RunID) *runs.Report { return runs.Lookup(a.reports, run) }

func byRunAndIndex(a, b Loss) int {
	return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Index, b.Index))
}
