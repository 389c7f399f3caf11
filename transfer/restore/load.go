package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
	"github.com/coldgraph/coldgraph/config"
)

// loadTransaction is the name by which a load's transaction is found in Neo4j.
const loadTransaction = "restore-into"

// ErrOccupied says that a database holds something other than the beginning of this very load.
var ErrOccupied = errors.New("the database holds other data; name an empty one, or empty it")

// A Load fills an empty database with what a snapshot of the selection would hold. It writes nothing to the archive and
// marks nothing in the database: a load that was cut short is recognised by its content.
type Load struct {
	Target    *neo4jdb.Database
	Archive   archival.Archive
	Settings  config.Archive
	Zone      *time.Location
	Meter     *progress.Meter
	Selection Selection
	DryRun    bool
}

// Loaded is the outcome of a Load.
type Loaded struct {
	*runs.Report
	RelationshipsLeftOut int64
	LeftOutByType        map[string]int64
	Indexes              int
	Warnings             []string
}

// A loader is a Load under way. It creates all nodes before any relationship. Until then, nodes with equal content are
// interchangeable; from then on, the n-th of them by entity is the n-th by id. So every attempt comes to the same ids.
type loader struct {
	Load
	writer  *batchWriter
	counter *counter
	// sizes counts what the database holds. Only the hooks of a transaction change it.
	sizes archival.PerKind[int64]
	// liveRelationships counts those that the database held at the start, by hashRelationship.
	liveRelationships map[format.Hash]int32

	mutex      sync.Mutex // guards the rest while pages are read
	liveNodes  []liveNode
	rangeNodes []rangeNode
	checksum   format.Checksum // of all that was read from the archive
}

// A liveNode is one that the database has.
type liveNode struct {
	digest format.Digest
	id     int64
}

// A rangeNode is one that the database should have. It gets its id once all are created.
type rangeNode struct {
	entity format.Entity
	digest format.Digest
	id     int64
}

// Run loads, creates the indexes, and then compares the whole database with what it read from the archive.
func (l Load) Run(ctx context.Context) (*Loaded, error) {
	ld := &loader{Load: l}
	ld.writer = &batchWriter{database: l.Target, throttle: throttle.New(ctx, l.Settings), commit: ld.commit}
	if err := ld.readDatabase(ctx); err != nil {
		return nil, err
	}
	// Nothing is written until all that the database holds is accounted for.
	if len(ld.liveNodes) > 0 || l.DryRun {
		counts, err := ld.load(ctx, checkOnly)
		if err != nil || l.DryRun {
			return ld.outcome(counts), err
		}
	}
	counts, err := ld.load(ctx, createMissing)
	if err != nil {
		return nil, err
	}
	loaded := ld.outcome(counts)
	if err := ld.createIndexes(ctx, loaded); err != nil {
		return nil, err
	}
	loaded.Warnings = append(loaded.Warnings, counts.Warnings()...)
	if err := ld.warnOfSourceStore(ctx, loaded); err != nil {
		return nil, err
	}
	if err := ld.verify(ctx); err != nil {
		return nil, err
	}
	return loaded, nil
}

func (l *loader) outcome(counts rangeread.Counts) *Loaded {
	return &Loaded{
		Report:               l.counter.report(0, nil),
		RelationshipsLeftOut: counts.RelationshipsLeftOut,
		LeftOutByType:        counts.LeftOutByType,
	}
}

// readDatabase reads what the database holds, unless that is more than the archive does.
func (l *loader) readDatabase(ctx context.Context) error {
	// The last transaction of a load that was killed may still be committing.
	if err := l.Target.Await(ctx, loadTransaction, nil); err != nil {
		return err
	}
	for _, kind := range []format.Kind{format.KindNode, format.KindRelationship} {
		size, err := l.Target.Size(ctx, kind)
		if err != nil {
			return err
		}
		*l.sizes.Of(kind) = size
	}
	archived, err := l.Archive.CountAll(ctx)
	if err != nil {
		return err
	}
	if l.sizes.Nodes > archived.Nodes || l.sizes.Relationships > archived.Relationships {
		return ErrOccupied
	}
	return neo4jdb.Retry(ctx, func() error { return l.readLiveEntities(ctx) })
}

// readLiveEntities starts over each time that it is called.
func (l *loader) readLiveEntities(ctx context.Context) error {
	l.liveNodes = nil
	l.liveRelationships = map[format.Hash]int32{}
	l.Meter.Begin("reading the database", 0, 0)
	err := l.Target.EachNode(ctx, func(id int64, node format.Node) error {
		content, _ := node.Content() // What cannot be encoded equals nothing.
		l.liveNodes = append(l.liveNodes, liveNode{digest: content.Digest(), id: id})
		l.Meter.Advance(0, 1)
		return nil
	})
	if err != nil {
		return err
	}
	return l.Target.EachRelationship(ctx, func(_ int64, relationship neo4jdb.Connection) {
		content, _ := relationship.Content()
		l.liveRelationships[hashRelationship(relationship.Start, relationship.End, content)]++
		l.Meter.Advance(0, 1)
	})
}

// commit needs no marker. Nobody else writes here, so the database's size says whether an unanswered commit was made.
func (l *loader) commit(ctx context.Context, batch []*item) error {
	kind := batch[0].Kind
	expectedSize := l.sizes.Of(kind)
	return l.writer.insert(ctx, batch, transactionHooks{
		begin: func() string { return loadTransaction },
		beforeCommit: func(neo4jdb.Writer, []int64) error {
			*expectedSize += int64(len(batch))
			return nil
		},
		wasCommitted: func(confirmed bool) (bool, error) {
			if confirmed {
				return true, nil
			}
			if err := l.Target.Await(ctx, loadTransaction, nil); err != nil {
				return false, err
			}
			size, err := l.Target.Size(ctx, kind)
			committed := size == *expectedSize
			*expectedSize = size
			return committed, err
		},
	})
}

func (l *loader) createIndexes(ctx context.Context, loaded *Loaded) error {
	l.Meter.Begin("creating indexes", 0, 0)
	wanted, err := l.Archive.Definitions(ctx)
	if err != nil {
		return err
	}
	present, err := l.Target.Definitions(ctx)
	if err != nil {
		return err
	}
	existsUnderOtherName := func(index format.IndexDefinition) bool {
		return slices.ContainsFunc(present, func(other format.IndexDefinition) bool {
			return other.SameAs(index) && other.Name != index.Name
		})
	}
	wanted = slices.DeleteFunc(wanted, existsUnderOtherName)
	return neo4jdb.Retry(ctx, func() error {
		made, warnings, err := l.Target.CreateIndexes(ctx, wanted)
		loaded.Indexes = len(made)
		loaded.Warnings = warnings
		return err
	})
}

func (l *loader) warnOfSourceStore(ctx context.Context, loaded *Loaded) error {
	sources, err := l.Archive.Sources(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(sources, format.StoreOf(l.Target.StoreID)) {
		loaded.Warnings = append(loaded.Warnings,
			"this database has the store id of the archive's source, and the archive does not know the new ids; "+
				"archiving it under the same prefix would store its entities a second time")
	}
	return nil
}

func (l *loader) verify(ctx context.Context) error {
	l.Meter.Begin("verifying", 0, 0)
	found, err := l.Target.Checksum(ctx)
	if err != nil || found == l.checksum {
		return err
	}
	return fmt.Errorf("the database differs from the archive: it has %d nodes and %d relationships, "+
		"and %d and %d were loaded; stop whatever else writes to it, empty it, and load it again",
		found.Nodes, found.Relationships, l.checksum.Nodes, l.checksum.Relationships)
}
