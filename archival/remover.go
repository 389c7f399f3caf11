package archival

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A StoredVersion is a version together with the _id of its document, by which it can be deleted.
type StoredVersion struct {
	Version
	DocumentID string
	// Damaged says that the document does not match its digest. Only its header and its ends are then of use.
	Damaged bool
}

// An Age selects what an expiry has to look at.
type Age struct {
	// Before selects the versions with a time of their own before it.
	Before time.Time
	// EndedBy selects the versions of the context, and the excluded ones, that this run or an earlier one has ended.
	EndedBy format.RunID
}

// A Remover takes documents out of the archive for good. Only the owner of the lease may use it to write.
//
// The methods that pass documents include the damaged ones that have a header, and repeat some after a passing failure.
// A page shares its memory, so visit must clone what it keeps of a content.
type Remover interface {
	// EachStored passes visit the documents of these versions, and perhaps of others of their runs.
	EachStored(ctx context.Context, kind format.Kind, refs []format.Ref, visit func([]StoredVersion) error) error
	// EachStoredRelationshipOf passes visit every version that ends on one of these nodes, and perhaps some others.
	EachStoredRelationshipOf(ctx context.Context, nodes []format.Entity, visit func([]StoredVersion) error) error
	// EachAgedRelationship passes visit the versions of relationships that an Age selects.
	EachAgedRelationship(ctx context.Context, age Age, visit func([]StoredVersion) error) error
	// EachAgedNode passes visit the headers of the nodes that an Age selects, and of all that are neither due nor
	// context.
	EachAgedNode(ctx context.Context, age Age, visit func([]format.Header) error) error

	// CheckDeletable fails if the server would refuse to delete a document from one of these indices.
	CheckDeletable(ctx context.Context, indices []string) error
	// Delete deletes documents durably. One that is gone already is no failure.
	Delete(ctx context.Context, documents []StoredVersion) error
	// Expunge returns once the server has dropped from its disks all that was deleted or overwritten so far in these
	// indices.
	Expunge(ctx context.Context, indices []string) error
}
