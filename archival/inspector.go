package archival

import (
	"context"
	"runtime"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

// An Inspector shows an archive as it is stored, with the damage that other readers pass over or fail on.
type Inspector interface {
	// InspectIndices describes the state and receipts indices, and each entity index that the archive has ever had.
	// It returns none if there is no such archive, and only the state index if that is unavailable.
	InspectIndices(ctx context.Context) ([]IndexCondition, error)
	// PlanSample picks a random share of the documents of a kind. The share is above 0, and 1 picks them all.
	PlanSample(ctx context.Context, kind format.Kind, share float64) (Sample, error)
	// EachRawReceipt passes visit every receipt. It starts over as Chunk.Read does. If wantsBody is not nil, it is
	// asked once for each receipt, and one that is not wanted is spared the reading and has no Decode.
	EachRawReceipt(ctx context.Context, wantsBody func() bool, start func(), visit func(RawReceipt) error) error

	// IntactDocumentsOf returns the versions of these entities that match their digests, without their content. It may
	// add those of other entities that began under the same ids.
	IntactDocumentsOf(ctx context.Context, kind format.Kind, entities []format.Entity) ([]format.Document, error)
	// IntactDocumentsAt is IntactDocumentsOf for the versions that were read under exactly these ids, in any store.
	IntactDocumentsAt(ctx context.Context, kind format.Kind, ids []int64) ([]format.Document, error)

	// CountWrittenBefore counts what the runs before this one wrote.
	CountWrittenBefore(ctx context.Context, run format.RunID) (DocumentCounts, error)
	// CountDueByMonth counts, by index and by month in UTC, what these runs wrote without any time, or with one before
	// the cutoff: the document's own or that of a relationship's end. A zero cutoff counts all that they wrote.
	CountDueByMonth(ctx context.Context, runs []format.RunID, cutoff time.Time) (map[string]MonthlyCounts, error)
}

// An IndexCondition is the state of an index that the archive has or should have.
type IndexCondition struct {
	Index   string
	Deleted bool
	// Unavailable is set if the index is closed, or has a shard without a live copy.
	Unavailable bool
	// OutsideAlias is set if the index exists, and no alias of the archive leads to it.
	OutsideAlias bool
	// Documents is counted only for an available index outside the aliases.
	Documents int64
}

// A Sample is a share of the documents of one kind.
type Sample struct {
	Population int64 // all documents of the kind, whether they are in the sample or not
	Chunks     []Chunk
}

// A Chunk is some documents of one index that are read together. Several chunks may be read at once.
type Chunk interface {
	// Read calls start, and then passes visit every document, a page at a time. After a passing failure of the server,
	// also one that visit returns, it does all that again. So start must discard what visit has gathered.
	Read(ctx context.Context, start func(), visit func([]RawDocument) error) error
}

// ReadWorkers is how many reads to have under way in order to keep both the server and this process busy.
func ReadWorkers() int {
	const maxWorkers = 8
	return min(runtime.GOMAXPROCS(0)+1, maxWorkers)
}

// A RawReceipt is a deletion receipt that has not been decoded, and perhaps cannot be.
type RawReceipt struct {
	ID     string
	Run    format.RunID   // known even if the receipt cannot be decoded
	Listed DocumentCounts // the lengths of its lists, with what was removed from them
	Decode func() (*format.Receipt, error)
}
