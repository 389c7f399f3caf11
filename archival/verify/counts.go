package verify

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// problemByCause says how missing documents are reported.
var problemByCause = map[loss.Cause]ProblemKind{
	loss.Open:        Missing,
	loss.CopiedAgain: Recopied,
	loss.Accepted:    AcceptedLoss,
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

// reportCounts reports where the archive differs from each run's count of its documents.
func (v *verifier) reportCounts() {
	for _, lost := range v.assessment.Losses {
		if lost.Cause == loss.Open && v.lostAfterPurge[writtenBy(lost.Run, lost.Kind)] > 0 {
			// The receipts gave this finding neither index nor time, so the loss supplies them.
			finding := v.findings.of(PurgedMissing)
			finding.indices[lost.Index] = true
			finding.coverMonths(lost.Months)
		}
		problem, isReported := problemByCause[lost.Cause]
		if problem == Missing && lost.Backup != "" {
			problem = AfterBackup
			v.findings.of(problem).addExamples("the backup " + lost.KeptIn + " has them")
		}
		if isReported && (lost.Cause != loss.Open || !v.blamedIndices[lost.Index]) {
			v.findings.of(problem).addDocuments(lost)
		}
	}
	// A removal lowers the counts first, and then deletes.
	problem := Surplus
	if v.watch.SawRemoval() {
		problem = BeingRemoved
	}
	for _, surplus := range v.assessment.Surpluses {
		v.findings.of(problem).addDocuments(surplus)
	}
}

// addDocuments adds some documents of one run and index.
func (f *Finding) addDocuments(documents loss.Loss) {
	f.Count += documents.Count
	f.indices[documents.Index] = true
	f.runs[documents.Run] = true
	f.coverMonths(documents.Months)
	if documents.Run != 0 && documents.Index != unknownIndex {
		f.addExamples(fmt.Sprintf("%d of run %s in %s", documents.Count, documents.Run, documents.Index))
	}
}
