package runs

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// An Item is an entity on its way into the archive.
type Item struct {
	*format.Draft // once written, its stamp is that of the version that holds this content
	IndexKey      format.IndexKey
	// Renew asks for a new version even if the archive seems to have this one.
	Renew bool
	// Written says that this run stored it, now or before it was resumed. Rejected says why it never can.
	Written  bool
	Rejected error
}

// A Batch is entries that are all nodes or all relationships, each with a place of its own.
type Batch struct {
	Items   []*Item
	bytes   int
	schemas map[format.IndexKey]format.Schema
}

// maxBatchBytes bounds the content that one worker holds.
const maxBatchBytes = 4 << 20

// Add files a draft under a label or type. Its properties go into the schema.
func (b *Batch) Add(draft *format.Draft, name string, properties format.Properties) *Item {
	entry := &Item{Draft: draft, IndexKey: format.IndexKey{Kind: draft.Kind, Name: name}}
	if draft.Kind == format.KindContextNode {
		entry.IndexKey.Name = ""
	}
	if b.schemas == nil {
		b.schemas = map[format.IndexKey]format.Schema{}
	}
	if b.schemas[entry.IndexKey] == nil {
		b.schemas[entry.IndexKey] = format.Schema{}
	}
	b.schemas[entry.IndexKey].Observe(properties)
	b.Items, b.bytes = append(b.Items, entry), b.bytes+len(draft.Content)
	return entry
}

// Full reports whether the batch should be written before more is added.
func (b *Batch) Full(size int) bool { return len(b.Items) >= size || b.bytes >= maxBatchBytes }

// A Writer decides what each draft is to the archive, and stores those that are new. It is safe for concurrent use.
// It sees only what was written before the last refresh; writing the same draft again before one is harmless.
type Writer struct {
	Archive archival.Archive
	Run     format.RunID
	// OtherStores makes it look for an entity in other stores before it begins a new one.
	OtherStores bool

	tying sync.Mutex
}

// Write returns once every entry is stored, was there already, or is rejected.
func (w *Writer) Write(ctx context.Context, batch *Batch) error {
	if len(batch.Items) == 0 {
		return nil
	}
	fresh, unseen, err := w.identify(ctx, batch.Items)
	if err != nil {
		return err
	}
	if w.OtherStores && len(unseen) > 0 {
		return w.tieAndCreate(ctx, batch, fresh, unseen)
	}
	return w.create(ctx, batch, fresh)
}

// identify gives each entry its entity. It returns those that need a document, and those of them that begin an entity.
func (w *Writer) identify(ctx context.Context, entries []*Item) (fresh, unseen []*Item, err error) {
	kind, store := entries[0].Kind, entries[0].Source.Store
	stamps, err := w.Archive.HeadersAt(ctx, kind, store, placesOf(entries))
	if err != nil {
		return nil, nil, err
	}
	var evidence *format.Evidence
	for len(entries) > 0 {
		var undecided []*Item
		var doubted []format.Header
		for _, entry := range entries {
			holders := format.Occupants(stamps[entry.Source.ID])
			switch verdict, holder := entry.Identify(holders, evidence); {
			case verdict == format.Undecided:
				undecided, doubted = append(undecided, entry), append(doubted, holders...)
			case verdict == format.Unchanged && !entry.Renew:
				entry.Header, entry.Written = holder, holder.Run == w.Run
			case verdict == format.Unseen:
				entry.Begin(holders, w.Run)
				entry.Follow(holders)
				fresh, unseen = append(fresh, entry), append(unseen, entry)
			default:
				entry.Supersede(holder, w.Run)
				entry.Follow(holders)
				fresh = append(fresh, entry)
			}
		}
		if entries = undecided; len(entries) > 0 {
			if evidence, err = w.gather(ctx, entries, doubted); err != nil {
				return nil, nil, err
			}
		}
	}
	return fresh, unseen, nil
}

func placesOf(entries []*Item) []int64 {
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Source.ID
	}
	return ids
}

func (w *Writer) gather(ctx context.Context, entries []*Item, holders []format.Header) (*format.Evidence, error) {
	evidence := &format.Evidence{Documents: map[format.Ref]format.Document{}, Purged: map[format.Ref]bool{}}
	documents, err := w.Archive.DocumentsAt(ctx, entries[0].Kind, placesOf(entries), keysOnly(entries))
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		evidence.Documents[document.Ref()] = document
	}
	purged, err := w.Archive.Purged(ctx, holders)
	for ref := range purged {
		evidence.Purged[ref] = true
	}
	return evidence, err
}

// keysOnly cuts a stored node down to what the entries' keys need, since an id may have had many large holders.
func keysOnly(entries []*Item) func(format.Content) format.Content {
	wanted := map[string]bool{}
	for _, entry := range entries {
		if entry.KeyDefinition != nil {
			for _, name := range entry.KeyDefinition.Properties {
				wanted[name] = true
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return func(content format.Content) format.Content {
		node, _ := content.Node()
		node.Properties = slices.DeleteFunc(node.Properties, func(p format.Property) bool { return !wanted[p.Key] })
		content, _ = node.Content() // it was encoded once before
		return content
	}
}

func (w *Writer) create(ctx context.Context, batch *Batch, entries []*Item) error {
	indices, err := w.shelve(ctx, batch, entries)
	if err != nil {
		return err
	}
	writes := make([]*archival.Write, len(entries))
	for i, entry := range entries {
		writes[i] = &archival.Write{Index: *indices[entry.IndexKey], Document: &entry.Document}
	}
	if err := w.Archive.Create(ctx, writes); err != nil {
		return err
	}
	for i, entry := range entries {
		entry.Written, entry.Rejected = writes[i].Rejected == nil, writes[i].Rejected
	}
	return nil
}

// shelve returns the index of each shelf that the entries need.
func (w *Writer) shelve(ctx context.Context, batch *Batch, entries []*Item) (map[format.IndexKey]*string, error) {
	const atOnce = 16
	indices := map[format.IndexKey]*string{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, entry := range entries {
		if indices[entry.IndexKey] == nil {
			index := new(string)
			indices[entry.IndexKey] = index
			group.Go(func() (err error) {
				*index, err = w.Archive.EnsureIndex(ctx, entry.IndexKey, batch.schemas[entry.IndexKey])
				return err
			})
		}
	}
	return indices, group.Wait()
}
