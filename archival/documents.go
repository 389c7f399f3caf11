package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// MaxSearchableLabel is the length in bytes of the longest label by which a node can be found.
const MaxSearchableLabel = 8000

// A Version is a stored document, and the index that holds it. The zero Version stands for one that is missing.
type Version struct {
	Index string
	format.Document
}

// IsZero reports whether the version is missing.
func (v Version) IsZero() bool { return v.Kind == 0 }

// EntitiesOf lists the entities that these are versions of.
func EntitiesOf(versions []Version) []format.Entity {
	entities := make([]format.Entity, len(versions))
	for i, version := range versions {
		entities[i] = version.Entity
	}
	return entities
}

// A Write is a document on its way to an index that EnsureIndex has named.
type Write struct {
	Index    string
	Document *format.Document
	// Rejected is set by Create if the server cannot take this document or give it back, though it can others.
	Rejected error
}

// A DocumentWriter adds documents. Only the owner of the lease may use it to write.
type DocumentWriter interface {
	// EnsureIndex returns the name of the index for a key. It creates the index if need be, and adds seen to its
	// schema.
	EnsureIndex(ctx context.Context, key format.IndexKey, seen format.Schema) (string, error)
	// ForgetDeletedIndices makes EnsureIndex create anew the indices that were deleted since it last used them.
	ForgetDeletedIndices(ctx context.Context) error
	// Create stores documents durably, and never replaces one. When it returns nil, each is stored or Rejected.
	Create(ctx context.Context, writes []*Write) error
	// Refresh makes all documents and receipts that were written so far visible to reads.
	Refresh(ctx context.Context) error
}

// A ReadBack is what the archive holds under one id of the source.
type ReadBack struct {
	// Headers has every version that was read under the id, whichever entity it belongs to.
	Headers []format.Header
	// Newest is the newest of them, without its content. It is nil unless that was fetched and matches its digest.
	Newest *format.Document
}

// A DocumentReader fetches documents. It computes the digest of each from the stored bytes, and leaves out one that
// does not match. A page shares its memory, so visit must clone what it keeps of a content.
type DocumentReader interface {
	// ReadBack fetches the newest document under each of these ids of a store. An id without any is left out.
	ReadBack(ctx context.Context, kind format.Kind, store format.Store, ids []int64) (map[int64]ReadBack, error)
	// DocumentsAt returns the documents that were read under these ids in any store, and perhaps some under the ids
	// between them. Of their content they have only what keep returns, and none if keep is nil.
	DocumentsAt(
		ctx context.Context, kind format.Kind, ids []int64, keep func(format.Content) format.Content,
	) ([]format.Document, error)
	// ReadVersions passes visit each of the named versions once. It fails if one is missing or damaged.
	ReadVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]Version) error) error
	// IntactVersions returns those of the named versions that are neither missing nor damaged, in any order.
	IntactVersions(ctx context.Context, kind format.Kind, refs []format.Ref) ([]Version, error)
	// EachRelationshipOf passes visit every version of the relationships that end on these nodes. It may pass those of
	// other nodes too, and after a passing failure it repeats some.
	EachRelationshipOf(ctx context.Context, nodes []format.Entity, visit func([]Version) error) error
	// EachRevisionSince passes visit what this run and later ones wrote, less the first version of each entity. After a
	// passing failure it repeats some.
	EachRevisionSince(ctx context.Context, kind format.Kind, run format.RunID, visit func([]Version) error) error
}
