package verify

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/scripts/testbed/testarchive"
)

const onlyRun format.RunID = 1

const batchSize = 1000

func BenchmarkVerify(b *testing.B) {
	archive := purgedArchive(b, 100)
	b.Run("scroll", func(b *testing.B) {
		for b.Loop() {
			readWithoutChecking(b, archive, format.KindNode)
			readWithoutChecking(b, archive, format.KindRelationship)
		}
	})
	for _, percent := range []float64{100, 5} {
		b.Run(fmt.Sprint(percent, "%"), func(b *testing.B) {
			for b.Loop() {
				result, err := Archive(b.Context(), archive, percent/100, nil)
				if err != nil || len(result.Findings) > 0 {
					b.Fatal(result, err)
				}
			}
		})
	}
}

// readWithoutChecking reads all documents of a kind, which is the least that a verification can cost.
func readWithoutChecking(b *testing.B, archive archival.Inspector, kind format.Kind) {
	all, err := archive.PlanSample(b.Context(), kind, 1)
	must(b, err)
	err = inParallel(b.Context(), all.Chunks, func(ctx context.Context, chunk archival.Chunk) error {
		return chunk.Read(ctx, func() {}, func([]archival.RawDocument) error { return nil })
	})
	must(b, err)
}

// purgedArchive returns the archive that a run leaves after it has copied and deleted so many batches of nodes.
func purgedArchive(t testing.TB, batches int64) archival.Archive {
	server := testbed.Elasticsearch(t)
	archive := testarchive.Open(t, server.URL, server.Prefix)
	must(t, archive.Prepare(t.Context()))
	for batch := range batches {
		writePurgedChain(t, archive, batch)
	}
	counts := runs.Counts{Due: batches * batchSize, Deleted: batches * batchSize}
	report := &runs.Report{Run: onlyRun, State: runs.Finished}
	report.Nodes = counts
	report.Relationships = counts
	must(t, runs.File(t.Context(), archive, report))
	return archive
}

// writePurgedChain stores one batch and its receipt. Each node has a relationship from the node before it, and the
// first has one from itself.
func writePurgedChain(t testing.TB, archive archival.Archive, batch int64) {
	nodes := &copier.Batch{}
	relationships := &copier.Batch{}
	receipt := &format.Receipt{Run: onlyRun, Batch: batch}
	firstID := batch * batchSize
	var previous format.End
	for id := firstID; id < firstID+batchSize; id++ {
		event := format.Node{Labels: []string{"Event"}, Properties: format.Properties{
			{Key: "n", Value: id},
			{Key: "text", Value: strings.Repeat(fmt.Sprint(id*id), 40)},
		}}
		at := time.Unix(1_600_000_000+100*id, 0).UTC()
		node, err := format.NewNodeDraft(format.SourceID{ID: id}, format.KindNode, at, event, nil)
		must(t, err)
		node.Begin(onlyRun, 0)
		nodes.Add(node, "Event", event.Properties)
		receipt.Nodes = append(receipt.Nodes, node.Ref())

		end := format.End{Entity: node.Entity, Time: node.Time}
		if id == firstID {
			previous = end
		}
		next, err := format.NewRelationshipDraft(node.Source, time.Time{}, format.Relationship{Type: "NEXT"}, id, id)
		must(t, err)
		next.Attach(previous, end)
		next.Begin(onlyRun, 0)
		relationships.Add(next, "NEXT", nil)
		receipt.Relationships = append(receipt.Relationships, next.Ref())
		previous = end
	}
	writer := &copier.Writer{Archive: archive, Run: onlyRun}
	must(t, writer.Write(t.Context(), nodes))
	must(t, writer.Write(t.Context(), relationships))
	must(t, archive.AddReceipt(t.Context(), receipt))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
