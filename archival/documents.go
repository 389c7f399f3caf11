package archival

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
)

// MaxSearchableLabel is the length in bytes of the longest label by which a node can be found.
const MaxSearchableLabel = 8000

// A Version is a stored document, and the index that holds it. The zero Version stands for one that is missing.
type Version struct {
	Index string
	format.Document
}

// EntitiesOf lists the entities that these are versions of.
func EntitiesOf(versions []Version) []format.Entity {
	entities := make([]format.Entity, len(versions))
	for i, version := range versions {
		entities[i] = version.Entity
	}
	return entities
}

// RefsOf names these versions.
func RefsOf[V interface{ Ref() format.Ref }](versions []V) []format.Ref {
	refs := make([]format.Ref, len(versions))
	for i, version := range versions {
		refs[i] = version.Ref()
	}
	return refs
}

// A Write is a document on its way to an index that EnsureIndex has named.
type Write struct {
	Index    string
	Document *format.Document
	// Replacement is set only within the adapter, to store other bytes under the _id of a document that exists.
	Replacement *RawDocument
	// Rejected is set by Create if the server cannot take this document or give it back, though it can others.
	Rejected error
}

// FirstRejection returns an error if any of the writes was Rejected.
func FirstRejection(writes []*Write) error {
	for _, write := range writes {
		if write.Rejected != nil {
			return fmt.Errorf("store a version of %s in %s: %w", write.Document.Entity, write.Index, write.Rejected)
		}
	}
	return nil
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

// A DocumentReader fetches documents. It computes the digest of each from the stored bytes, and leaves out one that
// does not match. A page shares its memory, so visit must clone what it keeps of a content.
type DocumentReader interface {
	// ReadBack returns those of the named versions that are neither missing nor damaged, without their content.
	ReadBack(ctx context.Context, kind format.Kind, refs []format.Ref) ([]format.Document, error)
	// ReadVersions passes visit each of the named versions once. It fails if one is missing or damaged.
	ReadVersions(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]Version) error) error
	// EachIntactVersion is ReadVersions, except that it passes over a version that is missing or damaged.
	EachIntactVersion(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]Version) error) error
	// IntactVersions returns those of the named versions that are neither missing nor damaged, in any order.
	IntactVersions(ctx context.Context, kind format.Kind, refs []format.Ref) ([]Version, error)
	// EachRelationshipOf passes visit every version of the relationships that end on these nodes. It may pass those of
	// other nodes too, and after a passing failure it repeats some.
	EachRelationshipOf(ctx context.Context, nodes []format.Entity, visit func([]Version) error) error
	// EachRelationshipBetween is EachRelationshipOf for those that end on a node of each list.
	EachRelationshipBetween(ctx context.Context, some, others []format.Entity, visit func([]Version) error) error
	// EachNewRelationshipOf is EachRelationshipOf for those that this run was the first to archive as due.
	EachNewRelationshipOf(
		ctx context.Context, nodes []format.Entity, run format.RunID, visit func([]Version) error,
	) error
	// EachGoneSince passes visit the versions that this run, or a later one, found removed by the application. After a
	// passing failure it repeats some.
	EachGoneSince(ctx context.Context, kind format.Kind, run format.RunID, visit func([]Version) error) error
	// EachRevisionSince passes visit what this run and later ones wrote, less the first version of each entity. After a
	// passing failure it repeats some.
	EachRevisionSince(ctx context.Context, kind format.Kind, run format.RunID, visit func([]Version) error) error
}
