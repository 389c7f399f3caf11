package archival

import (
	"context"

	"github.com/coldgraph/coldgraph/archival/format"
)

// An ImportTarget has the look-ups in our own archive that only an import needs.
type ImportTarget interface {
	// HeadersByIDOrKey returns, in one search, the versions that were read under one of these ids in any store, the
	// versions of the entities that began under one of them, and the versions with one of these search keys.
	HeadersByIDOrKey(ctx context.Context, kind format.Kind, ids []int64, keys []format.Hash) ([]format.Header, error)
	// CountUnlabelledContextNodes counts the context nodes without any label that a run wrote.
	CountUnlabelledContextNodes(ctx context.Context, run format.RunID) (int64, error)
}

// A ForeignCluster reads the indices that another program wrote. It never writes.
//
// The methods that read documents call start, and then pass visit one page at a time. After a passing failure of the
// cluster they do all that again, so start must discard what visit has gathered. An error from visit ends the read.
type ForeignCluster interface {
	// Indices describes the indices behind a name, an alias or a pattern, closed ones too, in the order of their names.
	Indices(ctx context.Context, pattern string) ([]ForeignIndex, error)
	// SequenceLimit returns a number above the sequence number of every document of an index, or zero if it is empty.
	SequenceLimit(ctx context.Context, index string) (int64, error)
	// ReadIndex reads a whole index.
	ReadIndex(ctx context.Context, index string, start func(), visit func([]RawDocument) error) error
	// ReadChunk reads the documents of an index that have their sequence numbers in a range.
	ReadChunk(
		ctx context.Context, index string, sequence SequenceRange, start func(), visit func([]RawDocument) error,
	) error
	// ExistingIDs says which of these _ids an index has. It takes at most MaxForeignIDs.
	ExistingIDs(ctx context.Context, index string, ids []string) (map[string]bool, error)
}

// MaxForeignIDs is the most _ids that ForeignCluster.ExistingIDs takes.
const MaxForeignIDs = 10_000

// A ForeignIndex is any index of a cluster.
type ForeignIndex struct {
	Name   string
	Fields []string // those that are mapped at the top level
	Ours   bool     // some coldgraph archive made it
}

// A SequenceRange selects documents by their sequence number (_seq_no), which counts the writes to a shard.
//
// Ranges that lead from zero to Limit without a gap select every document once. The first also takes the documents
// that have no sequence number, and the last all that were written after Limit was read.
type SequenceRange struct {
	From  int64
	To    int64 // exclusive
	Limit int64 // above the sequence number of every document of the index
}
