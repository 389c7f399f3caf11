package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// purgedChain stores so many thousand nodes in a row, as a run that deleted them all would leave the archive.
func purgedChain(t testing.TB, thousands int) *elastic.Archive {
	ctx, bed := t.Context(), testbed.Elasticsearch(t)
	archive, err := elastic.Connect(ctx, config.Elasticsearch{URL: []string{bed.URL}, Prefix: bed.Prefix, Shards: 1})
	must(t, err)
	t.Cleanup(archive.Close)
	must(t, archive.Prepare(ctx))
	count := int64(1000 * thousands)
	report := &runs.Report{Run: 1, State: runs.Finished}
	report.Nodes, report.Relationships = runs.Counts{Due: count, Deleted: count}, runs.Counts{Due: count, Deleted: count}
	for batch := range int64(thousands) {
		nodes, links, receipt := &runs.Batch{}, &runs.Batch{}, &format.Receipt{Run: 1, Batch: batch}
		var previous format.End
		for id := 1000 * batch; id < 1000*(batch+1); id++ {
			node := format.Node{Labels: []string{"Event"}, Properties: format.Properties{{Key: "n", Value: id}, {Key: "text", Value: strings.Repeat(fmt.Sprint(id*id), 40)}}}
			draft, err := format.NewNodeDraft(format.SourceID{ID: id}, format.KindDueNode, time.Unix(1600000000+100*id, 0).UTC(), node, nil)
			must(t, err)
			draft.Begin(nil, 1)
			link, err := format.NewRelationshipDraft(draft.Source, time.Time{}, format.Relationship{Type: "NEXT"}, id, id)
			must(t, err)
			end := format.End{Entity: draft.Entity, Time: draft.Time}
			if id%1000 == 0 {
				previous = end
			}
			link.Attach(previous, end)
			link.Begin(nil, 1)
			nodes.Add(draft, "Event", node.Properties)
			links.Add(link, "NEXT", nil)
			previous, receipt.Nodes, receipt.Relationships = end, append(receipt.Nodes, draft.Ref()), append(receipt.Relationships, link.Ref())
		}
		writer := &runs.Writer{Archive: archive, Run: 1}
		must(t, writer.Write(ctx, nodes))
		must(t, writer.Write(ctx, links))
		must(t, archive.AddReceipt(ctx, receipt))
	}
	must(t, runs.File(ctx, archive, report))
	return archive
}

func TestSamplesDifferAndReachEveryDocument(t *testing.T) {
	archive := purgedChain(t, 1)
	parts, err := archive.Parts(t.Context(), format.KindDueNode, elastic.And())
	must(t, err)
	read := func(part elastic.Part) (ids []int64) {
		must(t, archive.ReadHeaders(t.Context(), part, func(stamps []format.Header) error {
			for _, stamp := range stamps {
				ids = append(ids, stamp.Source.ID)
			}
			return nil
		}))
		return ids
	}
	var sampled, striped []int64
	for quarter := range int64(4) {
		sampled = append(sampled, read(parts[0].Narrow(elastic.Or(sample(1000, 0.25, 0.125+float64(quarter)/4)...)))...)
		striped = append(striped, read(parts[0].Narrow(stripes(800, 4)[quarter]))...)
	}
	for _, ids := range [][]int64{sampled, striped} {
		if slices.Sort(ids); len(ids) != 1000 || len(slices.Compact(ids)) != 1000 {
			t.Errorf("four quarters hold %d documents, and not each once", len(ids))
		}
	}
	firsts := map[string]bool{}
	for range 8 {
		share, _, err := pieces(t.Context(), archive, format.KindDueNode, elastic.And(), 0.01)
		must(t, err)
		firsts[fmt.Sprint(read(share[0]))] = true
	}
	if len(firsts) == 1 {
		t.Error("eight samples are the same")
	}
}

func BenchmarkVerify(b *testing.B) {
	archive := purgedChain(b, 100)
	b.Run("scroll", func(b *testing.B) {
		for b.Loop() {
			for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
				parts, _, err := pieces(b.Context(), archive, kind, elastic.And(), 1)
				must(b, err)
				must(b, inParallel(b.Context(), parts, func(ctx context.Context, part elastic.Part) error {
					return archive.Read(ctx, part, func([]elastic.Hit) error { return nil })
				}))
			}
		}
	})
	for _, percent := range []float64{100, 5} {
		b.Run(fmt.Sprint(percent, "%"), func(b *testing.B) {
			for b.Loop() {
				if result, err := Archive(b.Context(), archive, percent/100, nil); err != nil || len(result.Findings) > 0 {
					b.Fatal(result, err)
				}
			}
		})
	}
}
