package copier

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/holders"
)

// maxBatchBytes bounds the content that one worker has in memory.
const maxBatchBytes = 4 << 20

// An Item is an entity on its way into the archive. Once it is written, its header is that of the version that has this
// content.
type Item struct {
	*format.Draft
	IndexKey format.IndexKey
	// Renew asks for a new version even if the archive seems to have this one.
	Renew bool
	// Written says that this run stored it, now or before it was resumed.
	Written bool
	// Rejected is set if the archive can never store it, and says why.
	Rejected error

	premise       premise
	occupancy     holders.Occupancy
	needsDocument bool
	predecessor   format.Header // the version that it supersedes, if that is to be ended
}

// A premise is what the caller knows or wants of an item's identity. The zero premise leaves all to the writer.
type premise int

const (
	onlyIfKnown premise = iota + 1 // it is not stored if it is a new entity
	isHolder                       // it is the entity that holds its id, if any does
)

// IsKnown reports whether the archive has the item, once it is written.
func (i *Item) IsKnown() bool { return i.Rejected == nil && i.Run != 0 }

// supersede makes the item the next version of the entity whose newest version this is.
func (i *Item) supersede(newest format.Header, run format.RunID) {
	i.Supersede(newest, run)
	i.Revision = max(i.Revision, i.occupancy.LastRevision+1)
	i.needsDocument = true
	i.predecessor = newest
}

// A Batch is items that are all nodes or all relationships, each with a source id of its own.
type Batch struct {
	Items   []*Item
	bytes   int
	schemas map[format.IndexKey]format.Schema
}

// Add appends a draft for the index of a label or type, and adds its properties to the schema of that index.
func (b *Batch) Add(draft *format.Draft, name string, properties format.Properties) *Item {
	key := format.IndexKey{Kind: draft.Kind, Name: name}
	if draft.Kind == format.KindContextNode {
		key.Name = ""
	}
	if b.schemas == nil {
		b.schemas = map[format.IndexKey]format.Schema{}
	}
	if b.schemas[key] == nil {
		b.schemas[key] = format.Schema{}
	}
	b.schemas[key].Observe(properties)

	item := &Item{Draft: draft, IndexKey: key}
	b.Items = append(b.Items, item)
	b.bytes += len(draft.Content)
	return item
}

// Full reports whether the batch should be written before more is added.
func (b *Batch) Full(size int) bool { return len(b.Items) >= size || b.bytes >= maxBatchBytes }

// toWrite returns a new list of the items that need a document.
func (b *Batch) toWrite() []*Item {
	return slices.DeleteFunc(slices.Clone(b.Items), func(item *Item) bool { return !item.needsDocument })
}

// newEntities returns a new list of the items that need a document, and have no earlier one.
func (b *Batch) newEntities() []*Item {
	return slices.DeleteFunc(b.toWrite(), func(item *Item) bool { return !item.predecessor.IsZero() })
}

func idsOf(items []*Item) []int64 {
	ids := make([]int64, len(items))
	for i, item := range items {
		ids[i] = item.Source.ID
	}
	return ids
}
