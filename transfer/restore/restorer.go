package restore

import (
	"context"
	"log/slog"
	"sync"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/identity"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
)

// A restorer is a Job under way. Several pages are worked on at once.
type restorer struct {
	Job
	session     *runs.Session // nil in a dry run
	run         format.RunID
	store       format.Store
	live        *neo4jdb.Selection // the source, with each node's time
	judge       *identity.Judge
	drafter     rules.Drafter
	keys        format.Keys
	constraints format.Keys // the source's uniqueness constraints
	history     *history
	writer      *batchWriter
	counter     *counter
	// lastBatch numbers the transactions. Only their hooks use it.
	lastBatch int64

	mutex sync.Mutex // guards the next two
	slots []slot     // by position
	// neighboursToCreate has, by position, the neighbours that are only in the archive so far.
	neighboursToCreate map[int64]format.Ref

	created createdIDs

	creatingNeighbours sync.Mutex // so that a neighbour is created once
	equalRelationships equalRelationships
}

func newRestorer(job Job, session *runs.Session) *restorer {
	return &restorer{
		Job:                job,
		session:            session,
		store:              format.StoreOf(job.Source.StoreID),
		live:               job.rules().SelectForTimes(job.Source),
		history:            newHistory(job.Archive),
		counter:            newCounter(job.Selection.Describe(job.Zone)),
		neighboursToCreate: map[int64]format.Ref{},
		equalRelationships: equalRelationships{listed: map[format.Hash]struct{}{}, free: map[format.Hash][]int64{}},
	}
}

func (r *restorer) isDryRun() bool { return r.session == nil }

func (r *restorer) restore(ctx context.Context) error {
	present, err := r.Source.Definitions(ctx)
	if err != nil {
		return err
	}
	r.judge, err = r.rules().NewJudge(ctx, r.Source, present, r.Archive)
	if err != nil {
		return err
	}
	r.constraints = rules.Constraints(present)
	r.keys = r.judge.Keys()
	r.drafter = r.rules().Drafter(r.Source, r.judge)
	r.writer = &batchWriter{database: r.Source, throttle: throttle.New(ctx, r.Settings), commit: r.commit}

	// A neighbour that stayed in the source may well be newer than the range. The context never left it.
	selection := r.Selection
	selection.Neighbors = true
	selection.Context = rangeread.Linked
	selection.ForRestore = true
	verb := "restoring"
	if r.isDryRun() {
		verb = "checking"
	}
	handlers := pageHandlers{nodes: r.restoreNodes, relationships: r.restoreRelationships}
	counts, err := selection.read(ctx, r.Archive, r.Meter, verb, handlers)
	for _, warning := range counts.Warnings() {
		slog.Warn(warning)
	}
	return err
}

// isWanted reports whether an entity that is not in the source is to be created. Unless a purge deleted it, or it was
// imported, its absence is the application's doing.
func (r *restorer) isWanted(it *item) bool {
	return it.purged || r.IncludeDeleted || it.Source.Store == format.ImportedStore
}
