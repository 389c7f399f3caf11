package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

type deletions struct{ nodes, relationships int64 }

// checkReceipts adds up every run's receipts, looks for what the sampled ones list, and returns how many there are.
func (v *verifier) checkReceipts(ctx context.Context) (receipts int64, err error) {
	var total int64
	for _, report := range v.reports {
		total += report.Nodes.Deleted + report.Relationships.Deleted
	}
	var found findings
	var listed map[format.RunID]deletions
	err = elastic.Retry(ctx, func() error {
		v.meter.Begin("checking receipts", 0, total)
		receipts, found, listed = 0, nil, map[format.RunID]deletions{}
		return v.archive.ReadReceipts(ctx, func(stored elastic.StoredReceipt) error {
			run, nodes, relationships := stored.Counts()
			receipts, listed[run] = receipts+1, deletions{listed[run].nodes + nodes, listed[run].relationships + relationships}
			v.meter.Advance(nodes+relationships, nodes+relationships)
			if !v.drawn() {
				return nil
			}
			receipt, err := stored.Receipt()
			if err != nil {
				found.of(BadReceipts).add("", run, fmt.Sprintf("the receipt %.100s cannot be read", stored.ID))
				found.of(BadReceipts).Count += nodes + relationships - 1
				return nil
			}
			if !v.drawn() {
				return nil
			}
			if err := v.checkRefs(ctx, receipt, format.KindDueNode, &found); err != nil {
				return err
			}
			return v.checkRefs(ctx, receipt, format.KindRelationship, &found)
		})
	})
	v.findings.merge(found)
	for _, report := range v.reports {
		nodes, relationships := report.Nodes, report.Relationships
		want := deletions{nodes.Deleted + nodes.PutBack, relationships.Deleted + relationships.PutBack}
		if has := listed[report.Run]; has != want {
			finding := v.findings.of(BadReceipts)
			finding.Count += distance(has.nodes, want.nodes) + distance(has.relationships, want.relationships)
			finding.runs[report.Run] = true
			finding.show(fmt.Sprintf("run %s deleted %d nodes and %d relationships, and its receipts list %d and %d",
				report.Run, want.nodes, want.relationships, has.nodes, has.relationships))
		}
	}
	return receipts, err
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

// checkRefs requires, for each version that a receipt lists, that one or a later one.
func (v *verifier) checkRefs(ctx context.Context, receipt *format.Receipt, kind format.Kind, found *findings) error {
	absent := slices.DeleteFunc(receipt.Refs(kind), func(ref format.Ref) bool { return v.versions.has(ref.Hash(kind)) })
	err := v.lookUpTwice(ctx, func() (settled bool, err error) {
		entities := make([]format.Entity, len(absent))
		for i, ref := range absent {
			entities[i] = ref.Entity
		}
		versions, err := v.archive.HeadersOf(ctx, kind, entities)
		absent = slices.DeleteFunc(absent, func(ref format.Ref) bool {
			return slices.ContainsFunc(versions[ref.Entity], func(s format.Header) bool {
				return s.Compare(format.Header{Run: ref.Run, Revision: ref.Revision}) >= 0
			})
		})
		return len(absent) == 0, err
	})
	for _, ref := range absent {
		v.purgedLost[ref.Run] = true
		found.of(PurgedMissing).add("", ref.Run, fmt.Sprintf("%s %d, deleted by run %s", kind, ref.ID, receipt.Run))
	}
	return err
}
