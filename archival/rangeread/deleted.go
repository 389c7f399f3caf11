package rangeread

import (
	"context"
	"fmt"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Deletion is what one run deleted from the source, by its receipts.
type Deletion struct {
	Run                  format.RunID
	Nodes, Relationships int64
	batches              []int64
}

// FindDeletion counts what a run deleted. A run without receipts gives zeros.
func FindDeletion(ctx context.Context, archive *elastic.Archive, run format.RunID) (d Deletion, err error) {
	if err := archive.Refresh(ctx); err != nil {
		return d, err
	}
	err = elastic.Retry(ctx, func() error {
		d = Deletion{Run: run}
		return archive.Receipts(ctx, elastic.Terms(elastic.Run, int64(run)), func(receipt *format.Receipt) error {
			d.Nodes += int64(len(receipt.Nodes))
			d.Relationships += int64(len(receipt.Relationships))
			d.batches = append(d.batches, receipt.Batch)
			return nil
		})
	})
	slices.Sort(d.batches)
	return d, err
}

// Read is the package's Read for these entities, and the far ends of these relationships.
func (d Deletion) Read(ctx context.Context, archive *elastic.Archive, sink Sink, options Options) (Counts, error) {
	r, err := newReader(ctx, archive, Query{All: true}, sink, options)
	if err != nil {
		return Counts{}, err
	}
	r.meter.Begin(r.verb+" nodes", 0, d.Nodes)
	err = r.eachDeleted(ctx, d, format.KindDueNode, func(page []archival.Version) error {
		nodes := make([]Node, len(page))
		for i, version := range page {
			nodes[i] = Node{Role: Selected, Version: version}
		}
		return r.passNodes(ctx, nodes)
	})
	if err != nil {
		return Counts{}, err
	}
	r.meter.Begin(r.verb+" relationships", 0, d.Relationships)
	err = r.eachDeleted(ctx, d, format.KindRelationship, func(page []archival.Version) error {
		links := make([]Relationship, len(page))
		for i, version := range page {
			links[i] = Relationship{Version: version}
		}
		ready, full := r.sortOut(links)
		if err := r.passLinks(ctx, ready); err != nil {
			return err
		}
		return r.resolve(ctx, full)
	})
	if err == nil {
		err = r.resolve(ctx, r.held.links)
	}
	return r.counts, err
}

// eachDeleted gets the receipts one by one, since a sink may be slower than a scroll's patience.
func (r *reader) eachDeleted(ctx context.Context, d Deletion, kind format.Kind, visit func([]archival.Version) error) error {
	var refs []format.Ref
	for i, batch := range d.batches {
		receipt, err := r.archive.Receipt(ctx, d.Run, batch)
		if err != nil {
			return err
		}
		if receipt == nil {
			return damaged(fmt.Errorf("receipt %d of run %s is missing", batch, d.Run))
		}
		if refs = append(refs, receipt.Refs(kind)...); len(refs) < lookUpBatch && i < len(d.batches)-1 {
			continue
		}
		err = r.archive.ReadVersions(ctx, kind, refs, func(page []archival.Version) error {
			r.meter.Advance(int64(len(page)), 0)
			return visit(page)
		})
		if err != nil {
			return err
		}
		refs = refs[:0]
	}
	return nil
}
