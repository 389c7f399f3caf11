package copier

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/internal/idset"
)

// A Writer finds out what each draft is to the archive, and stores those that are new. It is safe for concurrent use.
type Writer struct {
	Archive archival.Archive
	Holders *holders.Holders
	Judge   *identity.Judge
	Run     format.RunID
	// OtherStores makes it look for an entity in other stores before it begins a new one.
	OtherStores bool
	// IsSoleAuthor says that the archive has no document but those that this Writer has stored. It spares most
	// look-ups, and may be changed only while the Writer is idle.
	IsSoleAuthor bool

	matching     sync.Mutex // lets one batch at a time claim entities of other stores
	storesOfRuns sync.Map   // caches storeOfRun

	refreshing sync.Mutex // guards the rest
	// written has the ids under which it has written, and unseen those since its last refresh.
	written, unseen archival.PerKind[idset.Set]
}

// Write returns once every item is stored, was there already, is rejected, or is a stranger that is not wanted.
func (w *Writer) Write(ctx context.Context, batch *Batch) error {
	unmatched, err := w.identifyInStore(ctx, batch)
	if err != nil {
		return err
	}
	if len(unmatched) > 0 {
		return w.matchAndCreate(ctx, batch, unmatched)
	}
	return w.create(ctx, batch)
}

// Foresee gives each item the header that Write would give it, and stores nothing.
func (w *Writer) Foresee(ctx context.Context, batch *Batch) error {
	unmatched, err := w.identifyInStore(ctx, batch)
	if err != nil || len(unmatched) == 0 {
		return err
	}
	matches, err := w.findMatches(ctx, unmatched)
	for item, newest := range matches {
		item.supersede(newest, w.Run)
	}
	return err
}

// identifyInStore identifies the items of a batch by their ids. It returns the new entities that are still to be looked
// for in other stores.
func (w *Writer) identifyInStore(ctx context.Context, batch *Batch) (unmatched []*Item, err error) {
	if len(batch.Items) == 0 {
		return nil, nil
	}
	if err := w.identify(ctx, batch.Items); err != nil || !w.OtherStores {
		return nil, err
	}
	return batch.newEntities(), nil
}

// identify compares each item with the holder of its id. Headers decide all but the edited ones.
func (w *Writer) identify(ctx context.Context, items []*Item) error {
	kind := items[0].Kind
	occupancies, err := w.occupancies(ctx, kind, idsOf(items))
	if err != nil {
		return err
	}

	needContent := map[format.Ref]*Item{}
	holder := &format.Document{} // One serves all items, since it has only a header.
	for _, item := range items {
		item.occupancy = occupancies[item.Source.ID]
		holder.Header = item.occupancy.Holder
		if !holder.IsZero() && identity.NeedsContent(holder.Header, item.Draft) {
			needContent[holder.Ref()] = item
		} else if err := w.decide(ctx, item, holder); err != nil {
			return err
		}
	}

	refs := slices.Collect(maps.Keys(needContent))
	err = w.Archive.EachIntactVersion(ctx, kind, refs, func(page []archival.Version) error {
		for _, holder := range page {
			if err := w.decide(ctx, needContent[holder.Ref()], &holder.Document); err != nil {
				return err
			}
			delete(needContent, holder.Ref())
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, item := range needContent { // Their holders are damaged.
		if err := w.decide(ctx, item, &format.Document{Header: item.occupancy.Holder}); err != nil {
			return err
		}
	}
	return nil
}

// decide gives an item its entity and its revision.
func (w *Writer) decide(ctx context.Context, item *Item, holder *format.Document) error {
	verdict, err := w.Judge.Compare(ctx, identity.Archived{Document: holder}, item.Draft)
	isSame := verdict.IsSame() || (item.premise == isHolder && !holder.IsZero())
	switch {
	case err != nil:
		return err
	case isSame && item.IsStoredAs(holder.Header) && !item.Renew:
		item.Header = holder.Header
		item.Written = holder.Run == w.Run
	case isSame:
		item.supersede(holder.Header, w.Run)
	case item.premise != onlyIfKnown:
		item.Begin(w.Run, item.occupancy.LastRevision)
		item.needsDocument = true
		item.occupancy.IsShared = !holder.IsZero()
	}
	return nil
}

// create stores the items of the batch that need a document, and then ends the versions that those supersede.
func (w *Writer) create(ctx context.Context, batch *Batch) error {
	items := batch.toWrite()
	if len(items) == 0 {
		return nil
	}
	writes, err := w.prepareWrites(ctx, batch, items)
	if err != nil {
		return err
	}
	kind := items[0].Kind
	defer w.noteWritten(kind, idsOf(items)) // A write that has failed may have been made in part.
	if err := w.Archive.Create(ctx, writes); err != nil {
		return err
	}

	var superseded []archival.EndedVersion
	for i, item := range items {
		item.Rejected = writes[i].Rejected
		item.Written = item.Rejected == nil
		if item.Written && !item.predecessor.IsZero() {
			superseded = append(superseded, holders.Superseded(item.predecessor, w.Run))
		}
	}
	return w.Holders.End(ctx, kind, superseded)
}

func (w *Writer) prepareWrites(ctx context.Context, batch *Batch, items []*Item) ([]*archival.Write, error) {
	// A new label costs each server some work, which they can do at the same time.
	var marking errgroup.Group
	if items[0].Kind != format.KindRelationship {
		marking.Go(func() error { return w.markIndistinct(ctx, items) })
	}
	indices, err := w.ensureIndices(ctx, batch, items)
	if err := cmp.Or(err, marking.Wait()); err != nil {
		return nil, err
	}
	writes := make([]*archival.Write, len(items))
	for i, item := range items {
		writes[i] = &archival.Write{Index: *indices[item.IndexKey], Document: &item.Document}
	}
	return writes, nil
}

// markIndistinct gives each node its indistinct properties. Those follow from its labels and its property keys, which
// it mostly shares with the node before it in its index.
func (w *Writer) markIndistinct(ctx context.Context, nodes []*Item) (err error) {
	previous := map[format.IndexKey]*Item{}
	for _, node := range nodes {
		like := previous[node.IndexKey]
		if like != nil && slices.Equal(like.Labels, node.Labels) && slices.Equal(like.PropertyKeys, node.PropertyKeys) {
			node.Indistinct = like.Indistinct
			continue
		}
		if node.Indistinct, err = w.Judge.Indistinct(ctx, node.Draft); err != nil {
			return err
		}
		previous[node.IndexKey] = node
	}
	return nil
}

// ensureIndices returns the name of each index that the items need. It asks for several at once, since the cluster then
// creates them together.
func (w *Writer) ensureIndices(ctx context.Context, batch *Batch, items []*Item) (map[format.IndexKey]*string, error) {
	const atOnce = 16
	names := map[format.IndexKey]*string{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		key := item.IndexKey
		if names[key] != nil {
			continue
		}
		name := new(string)
		names[key] = name
		group.Go(func() (err error) {
			*name, err = w.Archive.EnsureIndex(ctx, key, batch.schemas[key])
			return err
		})
	}
	return names, group.Wait()
}
