package archival

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// An openReceipt lists what a transaction may delete. It is saved before the transaction begins, and settled after.
type openReceipt struct {
	Lots []lot  `json:"lots"`
	Hub  *int64 `json:"hub,omitempty"` // the node that it strips
}

// A lot is the versions of one label or type.
type lot struct {
	Shelf format.Shelf `json:"shelf"`
	Refs  []format.Ref `json:"refs"`
}

func (l lot) element(ref format.Ref) element { return element{l.Shelf.Kind == format.Link, ref.ID} }

func receiptFor(units []*unit) *openReceipt {
	open, listed, lots := &openReceipt{}, map[element]bool{}, map[format.Shelf]int{}
	add := func(shelf format.Shelf, document *format.Document) {
		i, known := lots[shelf]
		if !known {
			i, lots[shelf], open.Lots = len(open.Lots), len(open.Lots), append(open.Lots, lot{Shelf: shelf})
		}
		if e := open.Lots[i].element(document.Ref()); !listed[e] {
			listed[e], open.Lots[i].Refs = true, append(open.Lots[i].Refs, document.Ref())
		}
	}
	for _, u := range units {
		for _, node := range u.doomed() {
			add(nodeShelf(node.Node), node.document)
		}
		for _, link := range u.attached {
			add(linkShelf(link.Relationship), link.document)
		}
		if u.strip {
			open.Hub = &u.node.ID
		}
	}
	return open
}

func (o *openReceipt) size() (entities int) {
	for _, lot := range o.Lots {
		entities += len(lot.Refs)
	}
	return entities
}

// narrowed returns the part that was deleted.
func (o *openReceipt) narrowed(deleted map[element]bool) *openReceipt {
	part := &openReceipt{Hub: o.Hub}
	for _, l := range o.Lots {
		if refs := slices.DeleteFunc(slices.Clone(l.Refs), func(ref format.Ref) bool { return !deleted[l.element(ref)] }); len(refs) > 0 {
			part.Lots = append(part.Lots, lot{l.Shelf, refs})
		}
	}
	return part
}

// open begins the next batch, and returns the name of its transaction.
func (s *runState) open(receipt *openReceipt) string {
	s.Batch, s.Open = s.Batch+1, receipt
	return s.transaction()
}

func (s *runState) transaction() string { return fmt.Sprintf("%s-%d", s.Report.Run, s.Batch) }

// settle files what the open batch deleted, and counts it. If the process dies before the counts are saved, the next
// one finds the filed receipt and counts from that.
func settle(ctx context.Context, lease *Lease, deleted *openReceipt) error {
	receipt, tally := &format.Receipt{At: time.Now().UTC()}, NewTally()
	lease.Read(func(c *Control) { receipt.Run, receipt.Batch = c.Run.Report.Run, c.Run.Batch })
	for _, lot := range deleted.Lots {
		tally.Count(lot.Shelf, Counts{Seen: int64(len(lot.Refs)), Deleted: int64(len(lot.Refs))})
		if lot.Shelf.Kind == format.Link {
			receipt.Relationships = append(receipt.Relationships, lot.Refs...)
		} else {
			receipt.Nodes = append(receipt.Nodes, lot.Refs...)
		}
	}
	if len(deleted.Lots) > 0 {
		if err := lease.archive.AddReceipt(ctx, receipt); err != nil {
			return err
		}
	}
	lease.Note(func(c *Control) {
		c.Run.Open = nil
		c.Run.Report.Add(&tally)
		if deleted.Hub != nil && len(deleted.Lots) > 0 {
			c.Run.Stripping = deleted.Hub
		}
	})
	return nil
}

// settleOpen settles a batch whose outcome this process did not see, and returns what it deleted.
func (j Job) settleOpen(ctx context.Context, lease *Lease) (map[element]bool, error) {
	var state runState
	var store string
	lease.Read(func(c *Control) {
		if store = c.Store; c.Run != nil {
			state = *c.Run
		}
	})
	if state.Open == nil {
		return nil, nil
	}
	deleted := map[element]bool{}
	filed, err := j.Archive.Receipt(ctx, state.Report.Run, state.Batch)
	switch {
	case filed != nil:
		for _, ref := range filed.Nodes {
			deleted[element{id: ref.ID}] = true
		}
		for _, ref := range filed.Relationships {
			deleted[element{true, ref.ID}] = true
		}
	case err == nil && store == j.Source.StoreID: // another store cannot say
		if err = j.Source.AwaitPurge(ctx, state.transaction()); err == nil {
			err = neo4jdb.Retry(ctx, func() (err error) {
				deleted, err = j.findDeleted(ctx, state.Open)
				return err
			})
		}
	}
	if err == nil {
		err = settle(ctx, lease, state.Open.narrowed(deleted))
	}
	if err == nil {
		err = j.Archive.Refresh(ctx)
	}
	return deleted, err
}

// findDeleted looks in the source for what a receipt lists. An id that now has other content and another key was
// either edited or used again, and it was used again only if the transaction committed.
func (j Job) findDeleted(ctx context.Context, open *openReceipt) (map[element]bool, error) {
	listed, ids := map[element]format.Ref{}, map[bool][]int64{}
	for _, lot := range open.Lots {
		for _, ref := range lot.Refs {
			e := lot.element(ref)
			listed[e], ids[e.link] = ref, append(ids[e.link], e.id)
		}
	}
	live, err := j.readStamps(ctx, ids[false], ids[true])
	if err != nil {
		return nil, err
	}
	deleted, absent := map[element]bool{}, 0
	for link, kind := range map[bool]format.Kind{false: format.DueNode, true: format.Link} {
		stored, err := stampsAt(ctx, j.Archive, kind, format.StoreOf(j.Source.StoreID), ids[link])
		if err != nil {
			return nil, err
		}
		for _, id := range ids[link] {
			e := element{link, id}
			now, exists := live[e]
			if !exists || !slices.ContainsFunc(stored[id], func(s format.Stamp) bool {
				return s.Ref() == listed[e] && (s.Digest == now.Digest || (!s.Key.IsZero() && s.Key == now.Key))
			}) {
				if deleted[e] = true; !exists || !now.Key.IsZero() { // an edit seldom changes a key
					absent++
				}
			}
		}
	}
	// Ids that were freed together are used again together, so a stranger may have a relationship's id, type and end ids.
	err = j.Source.Select(nil, nil, j.Zone, nil).Relationships(ctx, ids[true], 0, func(link *neo4jdb.Relationship) error {
		if deleted[element{id: link.Start.ID}] || deleted[element{id: link.End.ID}] {
			deleted[element{true, link.ID}] = true
		}
		return nil
	})
	// A transaction may leave a few units out, and an application may delete a few. Neither is likely to be most.
	if survivors := len(listed) - len(deleted); survivors > 9*absent {
		clear(deleted)
	}
	return deleted, err
}

// readStamps returns the keys, and the nodes' digests, of those entities that the source has.
func (j Job) readStamps(ctx context.Context, nodes, links []int64) (map[element]format.Stamp, error) {
	indexes, err := j.Archive.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	live, keys, source := map[element]format.Stamp{}, Keys(j.Settings.Keys, indexes), j.Source.Select(nil, nil, j.Zone, nil)
	err = source.Nodes(ctx, nodes, neo4jdb.WithProperties, func(node *neo4jdb.Node) error {
		live[element{id: node.ID}] = format.Stamp{}
		if draft, err := draftNode(0, keys, node); err == nil {
			live[element{id: node.ID}] = draft.Stamp
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return live, source.Relationships(ctx, links, 0, func(link *neo4jdb.Relationship) error {
		live[element{true, link.ID}] = format.Stamp{Key: format.LinkKey(link.Type, link.Start.ID, link.End.ID)}
		return nil
	})
}
