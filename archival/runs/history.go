package runs

import (
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// reportKind is the kind of the records that hold reports.
const reportKind = "run"

var everything = elastic.And()

func reportID(run format.RunID) string { return reportKind + "-" + run.String() }

// File stores the report of a run that is over, with a count of the documents that it wrote.
func File(ctx context.Context, archive archival.Archive, report *Report) (err error) {
	report.Progress = progress.Reading{}
	if report.Nodes.Due+report.Relationships.Due > 0 || report.State == Abandoned || report.Restore != nil || report.Delete {
		if err := archive.Refresh(ctx); err != nil {
			return err
		}
		if report.Documents, err = archive.CountWrittenByMonth(ctx, report.Run); err != nil {
			return err
		}
		report.ContextNodes = report.Documents[archive.Names().Context()].Count
	}
	return archival.Update(ctx, archive, reportID(report.Run), reportKind, func(stored *Report) bool {
		*stored = *report
		return true
	})
}

// unfinished returns the reports that are not filed yet, oldest first.
func unfinished(ctx context.Context, archive archival.Archive) (reports []Report, err error) {
	var control Control
	if _, err := archive.Load(ctx, controlID, &control); err != nil {
		return nil, err
	}
	if control.Run != nil {
		reports = append(reports, *control.Run.report())
	}
	if control.Restore != nil {
		reports = append(reports, control.Restore.report())
	}
	reports = withImport(reports, control.Tasks[ImportTask])
	for i := range reports {
		report := &reports[i]
		if report.State == Running && (control.Holder == "" || time.Since(control.Renewed) > control.Term || i < len(reports)-1) {
			report.State, report.Error = Stopped, "its process ended; the same command resumes"
		}
		if control.Run != nil && report.Run == control.Run.Report.Run && report.Run < control.LastRun {
			report.abandon()
		}
		if report.State != Running {
			report.Progress = progress.Reading{}
		}
	}
	return reports, nil
}

// Runs returns up to limit reports, newest first. The first may be of a run that is not over.
func Runs(ctx context.Context, archive archival.Archive, limit int) ([]Report, error) {
	current, err := unfinished(ctx, archive)
	if err != nil {
		return nil, err
	}
	reports, err := archival.List[Report](ctx, archive, reportKind, limit)
	for _, report := range current {
		if !slices.ContainsFunc(reports, func(r Report) bool { return r.Run == report.Run }) {
			reports = append(reports, report)
		}
	}
	slices.SortFunc(reports, func(a, b Report) int { return int(b.Run - a.Run) })
	return reports[:min(limit, len(reports))], err
}

// FindRun returns one run's report, or nil.
func FindRun(ctx context.Context, archive archival.Archive, run format.RunID) (*Report, error) {
	current, err := unfinished(ctx, archive)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(current, func(r Report) bool { return r.Run == run }); i >= 0 {
		return &current[i], nil
	}
	var report *Report
	_, err = archive.Load(ctx, reportID(run), &report)
	return report, err
}
