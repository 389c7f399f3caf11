package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// A purgeCheck requires that all which the receipts list comes back exactly once. It takes the receipts one at a time,
// and adds two bits to what is remembered of each document.
type purgeCheck struct {
	*verifier
	found findings
	// listed has the positions in documentsRead.versions of the versions that a receipt has listed.
	listed idset.Set
}

// check looks closer at the versions that were listed before, that have another beside them, or that no range holds.
func (c *purgeCheck) check(ctx context.Context, receipt *format.Receipt, kind format.Kind) error {
	var suspects []format.Ref
	listedBefore := map[format.Ref]bool{}
	for _, ref := range receipt.Refs(kind) {
		position, wasRead := slices.BinarySearch(c.read.versions, ref.Hash(kind))
		if !wasRead {
			continue
		}
		if c.listed.Has(int64(position)) {
			listedBefore[ref] = true
		}
		c.listed.Add(int64(position))
		isRevised := c.read.revised.has(entityHash(kind, ref.Entity))
		if listedBefore[ref] || isRevised || c.read.inNoRange.has(ref.Hash(kind)) {
			suspects = append(suspects, ref)
		}
	}

	versionsByEntity, err := c.archive.HeadersOf(ctx, kind, format.EntitiesOf(suspects))
	if err != nil {
		return err
	}
	for _, ref := range suspects {
		versions := slices.SortedFunc(slices.Values(versionsByEntity[ref.Entity]), format.Header.Compare)
		i := slices.IndexFunc(versions, func(version format.Header) bool { return version.Ref() == ref })
		if i < 0 {
			continue // It was deleted a moment ago.
		}
		purged, later := versions[i], versions[i+1:]
		switch {
		case listedBefore[ref]:
			c.report(c.mergedBy(receipt.Run), receipt, purged)
		case !c.isContinuedByRight(purged, later):
			c.report(c.mergedBy(later[0].Run), receipt, purged)
		case !c.isRewind(receipt.Run) && c.read.inNoRange.has(ref.Hash(kind)):
			c.report(PurgedUnreachable, receipt, purged)
		}
	}
	return nil
}

// isContinuedByRight reports whether the later versions, oldest first, are those of the purged entity itself.
func (c *purgeCheck) isContinuedByRight(purged format.Header, later []format.Header) bool {
	if len(later) == 0 {
		return true
	}
	report := c.reportOf(later[0].Run)
	mayHaveLostOne := later[0].Revision > purged.Revision+1 && len(c.assessment.Losses) > 0
	if report == nil || mayHaveLostOne {
		return true // The run is not over, or the evidence is gone.
	}
	return slices.ContainsFunc(later, func(next format.Header) bool {
		return next.Run == report.Run && report.MayContinue(purged, next)
	})
}

// mergedBy says how to report that a run has stored two entities as one. The upgrade parts all that it can of what
// format 1 merged, so the rest is no fault.
func (c *purgeCheck) mergedBy(run format.RunID) ProblemKind {
	if c.watch.WasUpgraded() && runs.Lookup(runs.OfFormat1(c.reports), run) != nil {
		return LeftMerged
	}
	return Merged
}

// isRewind reports whether a run's receipts list what a backup of the source lacks, which need not have been due.
func (c *purgeCheck) isRewind(run format.RunID) bool {
	report := c.reportOf(run)
	return report == nil || report.Kind() == runs.KindRestore
}

func (c *purgeCheck) reportOf(run format.RunID) *runs.Report { return runs.Lookup(c.reports, run) }

func (c *purgeCheck) report(problem ProblemKind, receipt *format.Receipt, purged format.Header) {
	noun := "node"
	if purged.Kind == format.KindRelationship {
		noun = "relationship"
	}
	example := fmt.Sprintf("%s %s, deleted by run %s", noun, purged.Entity, receipt.Run)
	c.found.of(problem).add(unknownIndex, receipt.Run, example, purged.Time)
}

// isInNoRange reports whether a version is not as one must be that a purge deleted: due, with a time by which a range
// finds it, and not removed by the application.
func isInNoRange(document *format.Document) bool {
	isDated := !document.Time.IsZero() || !document.Start.Time.IsZero() || !document.End.Time.IsZero()
	return !isDated || !document.IsDue() || document.Ending.IsGone()
}
