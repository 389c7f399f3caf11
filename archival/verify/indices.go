package verify

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// checkIndices reports the indices that are unavailable, deleted or outside the aliases, and says whether the documents
// can be read. It also loads the runs' reports, which say what such an index held.
func (v *verifier) checkIndices(ctx context.Context) (readable bool, err error) {
	conditions, err := v.archive.InspectIndices(ctx)
	if err != nil {
		return false, err
	}
	if len(conditions) == 0 {
		return false, ErrNoArchive
	}
	names := v.archive.Names()
	stateUnavailable := slices.Contains(conditions, archival.IndexCondition{Index: names.State(), Unavailable: true})
	if !stateUnavailable {
		v.reports, err = runs.FiledRuns(ctx, v.archive)
		if err != nil {
			return false, err
		}
	}

	readable = true
	for _, condition := range conditions {
		index := condition.Index
		switch {
		case condition.Unavailable:
			readable = false
			v.blameIndex(Unavailable, index, v.countWrittenTo(index))
		case condition.OutsideAlias:
			v.blameIndex(OutsideAlias, index, condition.Documents)
		case condition.Deleted && index == names.Receipts():
			// checkReceipts reports how many deletions have lost their receipts.
		case condition.Deleted:
			v.blameIndex(DeletedIndex, index, v.countWrittenTo(index))
		}
	}
	return readable, nil
}

// countWrittenTo adds up the documents that the reports count in an index.
func (v *verifier) countWrittenTo(index string) int64 {
	var count int64
	for _, report := range v.reports {
		count += report.Documents[index].Count
	}
	return count
}

// blameIndex adds a whole index to the finding for a problem, with the runs that wrote to it and their months.
func (v *verifier) blameIndex(problem ProblemKind, index string, documents int64) {
	v.blamedIndices[index] = true
	finding := v.findings.of(problem)
	finding.Count += documents
	finding.indices[index] = true
	for _, report := range v.reports {
		if written, wrote := report.Documents[index]; wrote {
			finding.runs[report.Run] = true
			finding.coverMonths(written.Months)
			finding.coverMonths(written.OwnMonths)
		}
	}
}
