package purge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/copier"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/protection"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/throttle"
	"github.com/coldgraph/coldgraph/archival/waitnotice"
	"github.com/coldgraph/coldgraph/internal/sets"
)

// The size of a batch decides how long the application's writers may have to wait.
const (
	// MaxBatchGroups is the most groups in one transaction.
	MaxBatchGroups = 1000
	// MaxBatchRelationships is the most relationships in one transaction. A node with more is dense.
	MaxBatchRelationships = 5000
)

// Options are what a Purger works with.
type Options struct {
	// Session has an unfinished archive run, whose cursor, budget and report the purge uses.
	Session   *runs.Session
	Source    *neo4jdb.Database
	Rules     rules.Rules
	Selection *neo4jdb.Selection // the source, seen through the rules
	Copier    *copier.Copier
	Throttle  *throttle.Throttle
	// Constraints are the source's uniqueness constraints.
	Constraints format.Keys
	// Protection finds what was restored, and stays in the source for now.
	Protection protection.Finder
	// Cover is nil if the archive is not backed up. Otherwise nothing is deleted that it does not hold.
	Cover Cover
	// Stop ends when no more work should begin. The work at hand goes on for as long as its own context lasts.
	Stop  context.Context
	Hooks Hooks
}

// A Purger is the purge of one run. Its methods must be called from one goroutine at a time.
type Purger struct {
	Options
	archive archival.Archive
	store   format.Store
	marker  marker.Protocol
	notice  *waitnotice.Notice
	began   time.Time

	// batchSize is the groups in a transaction. It shrinks when the server finds one too big, and grows back.
	batchSize int
	// refusedInARow counts the groups that the server would not delete, since it last deleted any.
	refusedInARow int
	// deleted has the relationships that are gone since the evidence for the chunk at hand was read.
	deleted recentDeletions

	// outcome is what the chunk at hand has left in the source.
	outcome chunkOutcome
	// postponable lists the reasons for which a group is postponed, and not kept for good.
	postponable []runs.Reason
	// lockOwners are the transactions for whose locks a group was last postponed.
	lockOwners []neo4jdb.Blocker

	hidden hiddenQueue
	// timesPutBack counts how often each node went back.
	timesPutBack map[int64]int
	// reportedNotPutBack has the relationships that the report counts as not put back.
	reportedNotPutBack map[format.Entity]bool
	// lastProgress is when something was last hidden, removed or first postponed. The final wait counts from then.
	lastProgress time.Time
}

// New prepares a purge. The caller must Close it.
func New(options Options) *Purger {
	p := &Purger{
		Options:            options,
		archive:            options.Session.Archive,
		store:              format.StoreOf(options.Source.StoreID),
		marker:             marker.Protocol{Session: options.Session, Source: options.Source},
		notice:             waitnotice.New(options.Session.Meter),
		began:              time.Now(),
		timesPutBack:       map[int64]int{},
		reportedNotPutBack: map[format.Entity]bool{},
		lastProgress:       time.Now(),
	}
	p.batchSize = p.fullBatchSize()
	p.deleted.reset()
	return p
}

// Close returns once nothing runs in the background any more.
func (p *Purger) Close() { _ = p.hidden.waitForPass() }

func (p *Purger) state() runs.ArchiveState { return p.Session.ArchiveState() }

func (p *Purger) fullBatchSize() int { return min(MaxBatchGroups, p.Throttle.BatchSize) }

// keepsNewerRelationships reports whether a due node stays while it has a relationship to newer data.
func (p *Purger) keepsNewerRelationships() bool { return !p.Rules.Settings.CutLinks }

// stopped returns the cause once the run was told to stop, and nil before.
func (p *Purger) stopped() error { return context.Cause(p.Stop) }

// isTransactionFailure reports whether Neo4j failed one transaction, in a way that need not stop the run.
func isTransactionFailure(err error) bool {
	return neo4jdb.Failed(err, neo4jdb.Contended, neo4jdb.TooBig, neo4jdb.Refused) || errors.Is(err, runs.ErrLapsed)
}

// ignore returns nil for the expected error, and any other as it is.
func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// without returns a new list of the ids that are not among the unwanted.
func without(ids, unwanted []int64) []int64 {
	set := sets.Of(unwanted)
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return set[id] })
}
