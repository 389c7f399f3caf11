package runs

import (
	"maps"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// ExpectedDocuments takes a count of the run's documents in the archive, by index. It raises the count of an index that
// has fewer than the run has written, so that documents which went missing before the run was over are not overlooked.
func (r *Report) ExpectedDocuments(
	names format.Names, present map[string]archival.MonthlyCounts,
) map[string]archival.MonthlyCounts {
	if r.Kind() != KindArchive {
		return present
	}
	expected := maps.Clone(present)
	raise := func(kind format.Kind, byName map[string]*Counts) {
		for name, counts := range byName {
			candidates := names.Candidates(format.IndexKey{Kind: kind, Name: name})
			missing := counts.Written
			for _, candidate := range candidates {
				missing -= present[candidate.Index].Count + r.Removed.Uncounted[candidate.Index]
			}
			if missing > 0 {
				raised := expected[candidates[0].Index]
				raised.Count += missing
				expected[candidates[0].Index] = raised
			}
		}
	}
	raise(format.KindNode, r.Labels)
	raise(format.KindRelationship, r.Types)
	return expected
}
