package runs

import (
	"cmp"
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// recordKind is the kind of the records that hold reports.
const recordKind = "run"

func recordID(run format.RunID) string { return recordKind + "-" + run.String() }

// File stores the report of a run that is over, with a count of the documents that it wrote.
func File(ctx context.Context, archive archival.Archive, report *Report) error {
	report.Progress = progress.Reading{}
	mayHaveWritten := report.Due()+report.Reviewed > 0 || report.Delete ||
		report.State == Abandoned || report.Kind() == KindRestore
	if mayHaveWritten {
		if err := countDocuments(ctx, archive, report); err != nil {
			return err
		}
	}
	return archival.Update(ctx, archive, recordID(report.Run), recordKind, func(stored *Report) bool {
		*stored = *report
		return true
	})
}

func countDocuments(ctx context.Context, archive archival.Archive, report *Report) error {
	if err := archive.Refresh(ctx); err != nil {
		return err
	}
	documents, err := archive.CountWrittenByMonth(ctx, report.Run)
	if err != nil {
		return err
	}
	report.Documents = report.ExpectedDocuments(archive.Names(), documents)
	report.ContextNodes = documents[archive.Names().Context()].Count
	return nil
}

// Amend changes the filed report of a run, if there is one.
func Amend(ctx context.Context, state archival.State, run format.RunID, change func(*Report)) error {
	var report *Report
	etag, err := state.Load(ctx, recordID(run), &report)
	if err != nil || report == nil {
		return err
	}
	change(report)
	// Reports are listed by this time, so it must keep their order.
	record := archival.Record{ID: recordID(run), Kind: recordKind, At: report.Started, Body: report}
	_, err = state.Save(ctx, record, etag)
	return err
}

// Runs returns up to limit reports, newest first. The first may be of a run that is not over.
func Runs(ctx context.Context, state archival.State, limit int) ([]Report, error) {
	unfinished, err := unfinishedReports(ctx, state)
	if err != nil {
		return nil, err
	}
	reports, err := archival.List[Report](ctx, state, recordKind, limit)
	for _, report := range unfinished {
		if indexOf(reports, report.Run) < 0 {
			reports = append(reports, report)
		}
	}
	slices.SortFunc(reports, oldestFirst)
	slices.Reverse(reports)
	return reports[:min(limit, len(reports))], err
}

// FiledRuns returns the report of every run that is over, oldest first.
func FiledRuns(ctx context.Context, state archival.State) ([]Report, error) {
	reports, filed, err := AllRuns(ctx, state)
	return reports[:filed], err
}

// AllRuns returns the report of every run, oldest first. The first so many are filed, and the rest are not over.
func AllRuns(ctx context.Context, state archival.State) (reports []Report, filed int, err error) {
	// The unfinished ones are read first, so that a run which is filed meanwhile is not missed.
	unfinished, err := unfinishedReports(ctx, state)
	if err != nil {
		return nil, 0, err
	}
	reports, err = archival.All[Report](ctx, state, recordKind)
	// A run that was killed just after it filed its report may go on, and file it again.
	reports = slices.DeleteFunc(reports, func(report Report) bool { return indexOf(unfinished, report.Run) >= 0 })
	slices.SortFunc(reports, oldestFirst)
	return append(reports, unfinished...), len(reports), err
}

// Since returns the reports of this run and of all later ones, oldest first, with those that are not over. It takes two
// requests if they are few.
func Since(ctx context.Context, state archival.State, first format.RunID) ([]Report, error) {
	const few = 10
	isEarlier := func(report Report) bool { return report.Run < first }
	unfinished, err := unfinishedReports(ctx, state)
	if err != nil {
		return nil, err
	}
	filed, err := archival.List[Report](ctx, state, recordKind, few)
	if err == nil && len(filed) == few && !isEarlier(filed[few-1]) {
		filed, err = archival.All[Report](ctx, state, recordKind)
	}
	filed = slices.DeleteFunc(filed, func(report Report) bool { return indexOf(unfinished, report.Run) >= 0 })
	reports := slices.DeleteFunc(append(filed, unfinished...), isEarlier)
	slices.SortFunc(reports, oldestFirst)
	return reports, err
}

// FindRun returns one run's report, or nil.
func FindRun(ctx context.Context, state archival.State, run format.RunID) (*Report, error) {
	unfinished, err := unfinishedReports(ctx, state)
	if err != nil {
		return nil, err
	}
	if i := indexOf(unfinished, run); i >= 0 {
		return &unfinished[i], nil
	}
	var report *Report
	_, err = state.Load(ctx, recordID(run), &report)
	return report, err
}

// unfinishedReports returns the reports that are not filed yet, oldest first, as a reader should see them.
func unfinishedReports(ctx context.Context, state archival.State) ([]Report, error) {
	control, err := LoadControl(ctx, state)
	if err != nil {
		return nil, err
	}
	var reports []Report
	for _, kind := range allKinds {
		if report := control.unfinishedReport(kind); report != nil {
			reports = append(reports, *report)
		}
	}
	slices.SortFunc(reports, oldestFirst)
	for i := range reports {
		report := &reports[i]
		// A killed process cannot say so itself. Only the newest run can have a live one.
		alive := control.leaseIsLive() && i == len(reports)-1
		if report.State == Running && !alive {
			report.State = Stopped
			report.Error = "its process ended; the same command resumes"
		}
		if report.Kind() == KindArchive && report.Run < control.LastRun {
			report.Abandon()
		}
		if report.State != Running {
			report.Progress = progress.Reading{}
		}
	}
	return reports, nil
}

// OfFormat1 takes reports that are sorted oldest first, and returns those before the first copy that format 2 finished.
func OfFormat1(reports []Report) []Report {
	if first := slices.IndexFunc(reports, func(report Report) bool { return report.Copied }); first >= 0 {
		return reports[:first]
	}
	return reports
}

// Lookup finds a run among reports that are sorted oldest first, or returns nil.
func Lookup(reports []Report, run format.RunID) *Report {
	if i, found := slices.BinarySearchFunc(reports, Report{Run: run}, oldestFirst); found {
		return &reports[i]
	}
	return nil
}

func indexOf(reports []Report, run format.RunID) int {
	return slices.IndexFunc(reports, func(report Report) bool { return report.Run == run })
}

func oldestFirst(a, b Report) int { return cmp.Compare(a.Run, b.Run) }
