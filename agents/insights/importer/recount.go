package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// recount fills in how much a run wrote, and how much it found unchanged. It counts in the archive itself, so that the
// figures are the same if the run was killed and read some documents twice.
func (im *importer) recount(ctx context.Context, report *runs.Report) error {
	im.Meter.Begin(string(runs.StageFileReport), 0, 0)
	if err := im.Archive.Refresh(ctx); err != nil {
		return err
	}
	writtenByIndex, err := im.Archive.CountWrittenByMonth(ctx, report.Run)
	if err != nil {
		return err
	}
	indices, err := im.Archive.Indices(ctx)
	if err != nil {
		return err
	}

	for _, counts := range allCounts(&report.Tally) {
		counts.Written = 0
	}
	for _, index := range indices {
		written := writtenByIndex[index.Name].Count
		if written > 0 && index.Key.Kind != format.KindContextNode {
			report.Count(index.Key, runs.Counts{Written: written})
		}
	}
	for _, counts := range allCounts(&report.Tally) {
		counts.Unchanged = max(0, counts.Due-counts.Written-counts.NotArchivable)
	}

	report.Import.Placeholders, err = im.Archive.CountUnlabelledContextNodes(ctx, report.Run)
	return err
}

// allCounts returns a tally's two totals, and its counts of each label and each type.
func allCounts(tally *runs.Tally) []*runs.Counts {
	all := []*runs.Counts{&tally.Nodes, &tally.Relationships}
	all = slices.AppendSeq(all, maps.Values(tally.Labels))
	return slices.AppendSeq(all, maps.Values(tally.Types))
}
