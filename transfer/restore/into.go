package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const loadTransaction = "restore-into"

// ErrOccupied says that a database holds something other than the beginning of this very load.
var ErrOccupied = errors.New("the database holds other data; name an empty one, or empty it")

// A Load fills an empty database, the Job's Source, with what a snapshot of the selection would hold. It writes nothing
// to the archive and marks nothing in the database: a load that was cut short is recognised by its content.
type Load struct {
	runs.Job
	Selection
	DryRun bool
}

// Loaded is the outcome of a Load.
type Loaded struct {
	*runs.Report
	LinksLeftOut int64
	Indexes      int
	Warnings     []string
}

// A loader creates all nodes before any relationship. Until then, nodes with equal content are interchangeable; from then
// on, the n-th of them by entity is the n-th by id. So every attempt comes to the same ids.
type loader struct {
	Load
	courier *courier
	tally   *tally
	sizes   map[bool]int64 // of the database, by whether of relationships; within a transaction's turn

	mutex sync.Mutex
	// held lists the database's nodes, and members those of the selection.
	held    []heldNode
	members []member
	links   map[format.Hash]int32 // the database's relationships, by likeness
	sum     format.Checksum
}

type heldNode struct {
	digest format.Digest
	id     int64
}

type member struct {
	entity format.Entity
	digest format.Digest
	id     int64
}

// Run loads, creates the indexes, and then compares the whole database with what it read from the archive.
func (l Load) Run(ctx context.Context) (*Loaded, error) {
	w := &loader{Load: l, sizes: map[bool]int64{}}
	w.courier = newCourier(ctx, l.Job, w.commit)
	if err := w.survey(ctx); err != nil {
		return nil, err
	}
	// Nothing is written until all that the database holds is accounted for.
	if len(w.held) > 0 || l.DryRun {
		counts, err := w.load(ctx, false)
		if err != nil || l.DryRun {
			return &Loaded{Report: w.tally.report(0, nil), LinksLeftOut: counts.RelationshipsLeftOut}, err
		}
	}
	counts, err := w.load(ctx, true)
	if err != nil {
		return nil, err
	}
	loaded := &Loaded{LinksLeftOut: counts.RelationshipsLeftOut}
	if err := w.finish(ctx, loaded); err != nil {
		return nil, err
	}
	loaded.Report = w.tally.report(0, nil)
	return loaded, nil
}

// survey reads what the database holds, unless that is more than the archive does.
func (w *loader) survey(ctx context.Context) error {
	if err := w.Source.Await(ctx, loadTransaction, nil); err != nil {
		return err
	}
	for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
		held, err := w.Source.Size(ctx, kind)
		if err != nil {
			return err
		}
		stored, err := w.Archive.Count(ctx, kind, elastic.And())
		if err != nil {
			return err
		}
		if w.sizes[kind == format.KindRelationship] = held; held > stored {
			return ErrOccupied
		}
	}
	w.Meter.Begin("reading the database", 0, 0)
	w.links = map[format.Hash]int32{}
	err := w.Source.EachNode(ctx, func(id int64, node format.Node) error {
		content, _ := node.Content() // what cannot be encoded equals nothing
		w.held = append(w.held, heldNode{content.Digest(), id})
		w.Meter.Advance(0, 1)
		return nil
	})
	if err != nil {
		return err
	}
	return w.Source.EachRelationship(ctx, func(_ int64, link neo4jdb.Connection) {
		content, _ := link.Content()
		w.links[likeness(link.Start, link.End, content)]++
		w.Meter.Advance(0, 1)
	})
}

// commit needs no record: nobody else writes here, so the count says whether an unanswered commit was made.
func (w *loader) commit(ctx context.Context, batch []*parcel) error {
	kind := batch[0].Kind
	return w.courier.transact(ctx, batch, protocol{
		name: func(int64) string { return loadTransaction },
		beforeCommit: func(neo4jdb.Writer, []int64) error {
			w.sizes[kind == format.KindRelationship] += int64(len(batch))
			return nil
		},
		conclude: func(confirmed bool) (bool, error) {
			if confirmed {
				return true, nil
			}
			if err := w.Source.Await(ctx, loadTransaction, nil); err != nil {
				return false, err
			}
			size, err := w.Source.Size(ctx, kind)
			committed := size == w.sizes[kind == format.KindRelationship]
			w.sizes[kind == format.KindRelationship] = size
			return committed, err
		},
	})
}

func (w *loader) finish(ctx context.Context, loaded *Loaded) error {
	w.Meter.Begin("creating indexes", 0, 0)
	wanted, err := w.Archive.Definitions(ctx)
	if err != nil {
		return err
	}
	present, err := w.Source.Definitions(ctx)
	if err != nil {
		return err
	}
	made, warnings, err := w.Source.CreateIndexes(ctx, slices.DeleteFunc(wanted, func(d format.IndexDefinition) bool {
		return slices.ContainsFunc(present, func(p format.IndexDefinition) bool { return p.SameAs(d) && p.Name != d.Name })
	}))
	if err != nil {
		return err
	}
	loaded.Indexes, loaded.Warnings = len(made), warnings
	sources, err := w.Archive.Sources(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(sources, format.StoreOf(w.Source.StoreID)) {
		loaded.Warnings = append(loaded.Warnings, "this database has the store id of the archive's source, and the archive does not know the new ids; "+
			"archiving it under the same prefix would store its entities a second time")
	}
	w.Meter.Begin("verifying", 0, 0)
	found, err := w.Source.Checksum(ctx)
	if err == nil && found != w.sum {
		err = fmt.Errorf("the database differs from the archive: it has %d nodes and %d relationships, and %d and %d were loaded; "+
			"stop whatever else writes to it, empty it, and load it again", found.Nodes, found.Relationships, w.sum.Nodes, w.sum.Relationships)
	}
	return err
}
