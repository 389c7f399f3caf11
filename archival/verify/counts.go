package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A shortfall says that an index has fewer documents of a run than the run's report counts.
type shortfall struct {
	report  *runs.Report
	index   string
	written archival.MonthlyCounts
	present archival.MonthlyCounts
}

// checkRunsHaveReports looks for the report of each run whose documents were read.
func (v *verifier) checkRunsHaveReports(ctx context.Context) error {
	filed := make(map[format.RunID]bool, len(v.reports))
	for _, report := range v.reports {
		filed[report.Run] = true
	}
	for run, documents := range v.read.intactByRun {
		if filed[run] {
			continue
		}
		// The run may be unfinished, or have ended after the reports were read.
		report, err := runs.FindRun(ctx, v.archive, run)
		if err != nil {
			return err
		}
		if report == nil {
			finding := v.findings.of(Unreported)
			finding.Count += documents
			finding.runs[run] = true
		}
	}
	return nil
}

// checkCounts compares each run's count of its documents with the archive.
func (v *verifier) checkCounts(ctx context.Context) error {
	shortfalls, err := v.compareCounts(ctx)
	if err != nil || len(shortfalls) == 0 {
		return err
	}
	// Only a copy can make up for what a copy has lost, and only an import for an import.
	repairingCopy, err := v.lastRepairingRun(ctx, func(report *runs.Report) bool { return !isImport(report) })
	if err != nil {
		return err
	}
	repairingImport, err := v.lastRepairingRun(ctx, isImport)
	if err != nil {
		return err
	}
	return inParallel(ctx, shortfalls, func(ctx context.Context, short shortfall) error {
		if isImport(short.report) {
			return v.reportShortfall(ctx, short, repairingImport)
		}
		return v.reportShortfall(ctx, short, repairingCopy)
	})
}

func isImport(report *runs.Report) bool { return report.Import != nil }

// compareCounts counts each run's documents by index. It reports every surplus, and returns the shortfalls.
func (v *verifier) compareCounts(ctx context.Context) ([]shortfall, error) {
	var withDocuments []*runs.Report
	for i := range v.reports {
		if len(v.reports[i].Documents) > 0 {
			withDocuments = append(withDocuments, &v.reports[i])
		}
	}
	v.meter.Begin("counting each run's documents", 0, int64(len(withDocuments)))

	var shortfalls []shortfall
	err := inParallel(ctx, withDocuments, func(ctx context.Context, report *runs.Report) error {
		presentByIndex, err := v.archive.CountWrittenByMonth(ctx, report.Run)
		if err != nil {
			return err
		}
		v.meter.Advance(1, 0)

		v.mutex.Lock()
		defer v.mutex.Unlock()
		for index, written := range report.Documents {
			if present := presentByIndex[index]; present.Count < written.Count {
				short := shortfall{report: report, index: index, written: written, present: present}
				shortfalls = append(shortfalls, short)
			}
		}
		for index, present := range presentByIndex {
			if written := report.Documents[index]; present.Count > written.Count {
				v.findings.of(Surplus).addDifference(report.Run, index, present, written)
			}
		}
		return nil
	})
	return shortfalls, err
}

// lastRepairingRun returns the last run of a kind that came to its end, if no older document has gone missing since it
// began. Every gap in older runs was then there for it to see, and it filled those that it could. Otherwise the result
// is zero.
func (v *verifier) lastRepairingRun(ctx context.Context, isOfKind func(*runs.Report) bool) (format.RunID, error) {
	for _, report := range slices.Backward(v.reports) {
		if report.DocumentsBefore == nil || report.State == runs.Abandoned || !isOfKind(&report) {
			continue
		}
		older, err := v.archive.CountWrittenBefore(ctx, report.Run)
		if err != nil {
			return 0, err
		}
		if older.Total() < *report.DocumentsBefore {
			return 0, nil
		}
		return report.Run, nil
	}
	return 0, nil
}

// reportShortfall reports missing documents as lost or as copied again. repairingRun comes from lastRepairingRun.
func (v *verifier) reportShortfall(ctx context.Context, short shortfall, repairingRun format.RunID) error {
	run := short.report.Run
	problem := Missing
	if repairingRun > run && !v.lostAfterPurge[run] {
		recopied, err := v.wasRecopied(ctx, short)
		if err != nil {
			return err
		}
		if recopied {
			problem = Recopied
		}
	}

	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.lostAfterPurge[run] {
		// The receipts gave this finding neither index nor time, so the shortfall supplies them.
		finding := v.findings.of(PurgedMissing)
		finding.indices[short.index] = true
		finding.coverMonths(short.written.Months, short.present.Months)
	}
	if !v.blamedIndices[short.index] {
		v.findings.of(problem).addDifference(run, short.index, short.written, short.present)
	}
	return nil
}

// wasRecopied reports whether later runs made up for a shortfall in each of its months. Nothing says which documents
// are missing, so this goes by counts. It counts only what was already due for the short run, and not newer data.
func (v *verifier) wasRecopied(ctx context.Context, short shortfall) (bool, error) {
	cutoff := short.report.Cutoff
	if short.index == v.archive.Names().Context() {
		cutoff = time.Time{} // a context node is copied whatever its time
	}
	laterByIndex, err := v.archive.CountDueByMonth(ctx, v.laterRunsLike(short.report), cutoff)
	if err != nil {
		return false, err
	}
	later := laterByIndex[short.index]
	for month, written := range short.written.Months {
		if short.present.Months[month]+later.Months[month] < written {
			return false, nil
		}
	}
	return short.present.Count+later.Count >= short.written.Count, nil
}

// laterRunsLike lists the imports after an import, or the copies after any other run.
func (v *verifier) laterRunsLike(earlier *runs.Report) []format.RunID {
	var later []format.RunID
	for _, report := range v.reports {
		if report.Run > earlier.Run && report.Restore == nil && isImport(&report) == isImport(earlier) {
			later = append(later, report.Run)
		}
	}
	return later
}

// addDifference adds the amount by which two counts of a run's documents in one index differ.
func (f *Finding) addDifference(run format.RunID, index string, larger, smaller archival.MonthlyCounts) {
	difference := larger.Count - smaller.Count
	f.Count += difference
	f.indices[index] = true
	f.runs[run] = true
	f.coverMonths(larger.Months, smaller.Months)
	f.addExamples(fmt.Sprintf("%d of run %s in %s", difference, run, index))
}
