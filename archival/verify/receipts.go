package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/loss"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// checkReceipts compares each run's receipts with its report, looks for the documents that the sampled receipts list,
// and returns the number of receipts.
func (v *verifier) checkReceipts(ctx context.Context) (int64, error) {
	var deleted int64
	for _, report := range v.reports {
		deleted += report.Nodes.Deleted + report.Relationships.Deleted
	}

	var receipts int64
	var found findings
	var purges *purgeCheck
	var listedByRun map[format.RunID]archival.DocumentCounts
	start := func() {
		v.meter.Begin("checking receipts", 0, deleted)
		receipts = 0
		clear(v.lostAfterPurge)
		found = findings{}
		purges = &purgeCheck{verifier: v, found: found, listed: idset.Set{}}
		listedByRun = map[format.RunID]archival.DocumentCounts{}
	}
	var wantsBody func() bool
	if v.share < 1 {
		wantsBody = v.drawSample
	}
	err := v.archive.EachRawReceipt(ctx, wantsBody, start, func(raw archival.RawReceipt) error {
		receipts++
		listed := listedByRun[raw.Run]
		listed.Nodes += raw.Listed.Nodes
		listed.Relationships += raw.Listed.Relationships
		listedByRun[raw.Run] = listed
		v.meter.Advance(raw.Listed.Total(), raw.Listed.Total())
		if raw.Decode == nil {
			return nil
		}
		return v.checkReceipt(ctx, raw, purges, found)
	})
	if err != nil {
		return 0, err
	}
	v.findings.merge(found)
	for _, report := range v.reports {
		v.compareDeletions(report, listedByRun[report.Run])
	}
	return receipts, nil
}

// checkReceipt requires that a receipt can be decoded, that what it lists comes back once and, after a second draw,
// that it has a document.
func (v *verifier) checkReceipt(
	ctx context.Context, raw archival.RawReceipt, purges *purgeCheck, found findings,
) error {
	receipt, damage := raw.Decode()
	if damage != nil {
		finding := found.of(BadReceipts)
		finding.Count += raw.Listed.Total()
		finding.runs[raw.Run] = true
		finding.addExamples(fmt.Sprintf("the receipt %.100s cannot be read", raw.ID))
		return nil //nolint:nilerr // Damage is a finding, and no failure.
	}
	drawnAgain := v.drawSample()
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		if err := purges.check(ctx, receipt, kind); err != nil {
			return err
		}
		if !drawnAgain {
			continue
		}
		if err := v.checkListed(ctx, receipt, kind, found); err != nil {
			return err
		}
	}
	return nil
}

// checkListed requires, for each version of one kind that a receipt lists, a document of that version or a later one.
func (v *verifier) checkListed(ctx context.Context, receipt *format.Receipt, kind format.Kind, found findings) error {
	wasRead := func(ref format.Ref) bool { return v.read.versions.has(ref.Hash(kind)) }
	missing := slices.DeleteFunc(receipt.Refs(kind), wasRead)
	err := v.lookUpWithRefresh(ctx, func() (foundAll bool, err error) {
		missing, err = loss.MissingVersions(ctx, v.archive, kind, missing)
		return len(missing) == 0, err
	})
	if err != nil {
		return err
	}
	for _, ref := range missing {
		wrote := writtenBy(ref.Run, kind)
		v.lostAfterPurge[wrote]++
		if v.lostAfterPurge[wrote] > v.acceptedOf(wrote).Count() {
			example := fmt.Sprintf("%s %d, deleted by run %s", kind, ref.ID, receipt.Run)
			found.of(PurgedMissing).add(unknownIndex, ref.Run, example)
		}
	}
	return nil
}

// compareDeletions requires that a run's receipts list as much as its report says. They also list what it put back.
func (v *verifier) compareDeletions(report runs.Report, listed archival.DocumentCounts) {
	reported := archival.DocumentCounts{
		Nodes:         report.Nodes.Deleted + report.Nodes.PutBack,
		Relationships: report.Relationships.Deleted + report.Relationships.PutBack,
	}
	unlisted := distance(listed.Nodes, reported.Nodes) + distance(listed.Relationships, reported.Relationships)
	if unlisted == 0 {
		return
	}
	v.unlisted[report.Run] = unlisted
	if unlisted <= v.acceptedOf(writer{run: report.Run}).Count() {
		return
	}
	finding := v.findings.of(BadReceipts)
	finding.Count += unlisted
	finding.runs[report.Run] = true
	finding.addExamples(fmt.Sprintf("run %s deleted %d nodes and %d relationships, and its receipts list %d and %d",
		report.Run, reported.Nodes, reported.Relationships, listed.Nodes, listed.Relationships))
}

func distance(a, b int64) int64 { return max(a-b, b-a) }
