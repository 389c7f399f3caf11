package copier

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// A Writer decides what each draft is to the archive, and stores those that are new. It is safe for concurrent use.
// It sees only what was written before the last refresh; writing the same draft again before one is harmless.
type Writer struct {
	Archive archival.Archive
	Run     format.RunID
	// OtherStores makes it look for an entity in other stores before it begins a new one.
	OtherStores bool

	matching sync.Mutex // lets one batch at a time claim entities of other stores
}

// Write returns once every item is stored, was there already, or is rejected.
func (w *Writer) Write(ctx context.Context, batch *Batch) error {
	if len(batch.Items) == 0 {
		return nil
	}
	identified, err := w.identify(ctx, batch.Items)
	if err != nil {
		return err
	}
	if w.OtherStores && len(identified.newEntities) > 0 {
		return w.matchAndCreate(ctx, batch, identified)
	}
	return w.create(ctx, batch, identified.toWrite)
}

// identifiedItems are the items that need a document.
type identifiedItems struct {
	toWrite     []*Item
	newEntities []*Item // those of them that are the first version of an entity
}

// identify gives each item its entity. Headers decide nearly all items; the rest get a second look, with documents.
func (w *Writer) identify(ctx context.Context, items []*Item) (identified identifiedItems, err error) {
	headers, err := w.Archive.HeadersAt(ctx, items[0].Kind, items[0].Source.Store, idsOf(items))
	if err != nil {
		return identified, err
	}
	var evidence *format.Evidence
	for {
		var undecided []*Item
		var doubtfulOccupants []format.Header
		for _, item := range items {
			occupants := format.Occupants(headers[item.Source.ID])
			match, occupant := item.Identify(occupants, evidence)
			switch {
			case match == format.Undecided:
				undecided = append(undecided, item)
				doubtfulOccupants = append(doubtfulOccupants, occupants...)
			case match == format.Unchanged && !item.Renew:
				item.Header = occupant
				item.Written = occupant.Run == w.Run
			case match == format.NewEntity:
				item.Begin(occupants, w.Run)
				item.Follow(occupants)
				identified.toWrite = append(identified.toWrite, item)
				identified.newEntities = append(identified.newEntities, item)
			default:
				item.Supersede(occupant, w.Run)
				item.Follow(occupants)
				identified.toWrite = append(identified.toWrite, item)
			}
		}
		if len(undecided) == 0 {
			return identified, nil
		}
		items = undecided
		evidence, err = w.readEvidence(ctx, items, doubtfulOccupants)
		if err != nil {
			return identified, err
		}
	}
}

// readEvidence fetches the documents under the items' ids, and whether the occupants of those ids were purged.
func (w *Writer) readEvidence(ctx context.Context, items []*Item, occupants []format.Header) (*format.Evidence, error) {
	documents, err := w.Archive.DocumentsAt(ctx, items[0].Kind, idsOf(items), keepKeysOf(items))
	if err != nil {
		return nil, err
	}
	purged, err := w.Archive.Purged(ctx, occupants)
	if err != nil {
		return nil, err
	}
	evidence := &format.Evidence{Documents: map[format.Ref]format.Document{}, Purged: map[format.Ref]bool{}}
	for _, document := range documents {
		evidence.Documents[document.Ref()] = document
	}
	for ref := range purged {
		evidence.Purged[ref] = true
	}
	return evidence, nil
}

// keepKeysOf cuts a stored node down to what the items' keys need, since an id may have had many large occupants.
func keepKeysOf(items []*Item) func(format.Content) format.Content {
	wanted := map[string]bool{}
	for _, item := range items {
		if item.KeyDefinition == nil {
			continue
		}
		for _, name := range item.KeyDefinition.Properties {
			wanted[name] = true
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return func(content format.Content) format.Content {
		node, _ := content.Node()
		node.Properties = slices.DeleteFunc(node.Properties, func(p format.Property) bool { return !wanted[p.Key] })
		content, _ = node.Content() // It was encoded once before.
		return content
	}
}

// create stores these items of the batch.
func (w *Writer) create(ctx context.Context, batch *Batch, items []*Item) error {
	indices, err := w.ensureIndices(ctx, batch, items)
	if err != nil {
		return err
	}
	writes := make([]*archival.Write, len(items))
	for i, item := range items {
		writes[i] = &archival.Write{Index: *indices[item.IndexKey], Document: &item.Document}
	}
	if err := w.Archive.Create(ctx, writes); err != nil {
		return err
	}
	for i, item := range items {
		item.Rejected = writes[i].Rejected
		item.Written = item.Rejected == nil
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
