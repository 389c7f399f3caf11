package neo4jdb

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
)

// These pauses lie between two polls of SHOW TRANSACTIONS. A writer that comes after the last poll of a commit is
// missed.
const (
	statementPause = 100 * time.Millisecond // during the statements
	commitPause    = time.Millisecond       // during the commit
	heldUpPause    = 5 * time.Millisecond   // once the commit is held up
	// idlePause replaces them all until an application has been seen, since each poll costs the server.
	idlePause = 250 * time.Millisecond
)

// heldUpAfter is how long a commit may take before it counts as held up.
const heldUpAfter = 2 * time.Second

// A watcher observes a Transaction from another connection. It ends a statement that waits long for a lock. During the
// commit it terminates the writers whose write Neo4j would acknowledge and then drop, so that they get an error
// instead.
type watcher struct {
	db     *Database
	name   string // of the transaction
	heldUp func([]Blocker)
	// deleted needs no lock: it is written before the commit begins, and read only after.
	deleted map[Element]bool
	// blockage is set when the watcher terminates the transaction, and says why.
	blockage atomic.Pointer[Blockage]

	committing chan struct{} // closed when the commit begins
	stopping   chan struct{} // closed when the watcher is to stop
	stopped    chan struct{} // closed when it has
	cancel     context.CancelFunc
}

// startWatcher watches the named transaction until stop is called. It outlives ctx, as a commit does.
func (db *Database) startWatcher(ctx context.Context, name string, heldUp func([]Blocker)) *watcher {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w := &watcher{
		db:         db,
		name:       name,
		heldUp:     heldUp,
		deleted:    map[Element]bool{},
		committing: make(chan struct{}),
		stopping:   make(chan struct{}),
		stopped:    make(chan struct{}),
		cancel:     cancel,
	}
	go func() {
		defer close(w.stopped)
		reachedCommit := w.watchStatements(ctx)
		if reachedCommit {
			w.watchCommit(ctx)
		}
	}()
	return w
}

// explaining wraps the transaction's runner, so that a statement that the watcher has ended fails with the Blockage.
func (w *watcher) explaining(run runner) runner {
	return func(ctx context.Context, cypher string, values parameters, visit rowVisitor) error {
		err := run(ctx, cypher, values, visit)
		if blockage := w.blockage.Load(); err != nil && blockage != nil {
			return blockage.asError()
		}
		return err
	}
}

func (w *watcher) noteDeleted(entity Element) { w.deleted[entity] = true }

func (w *watcher) noteCommit() { close(w.committing) }

// stop gives a poll that is under way a second to finish, since it may still save a writer.
func (w *watcher) stop() {
	close(w.stopping)
	timer := time.AfterFunc(time.Second, w.cancel)
	<-w.stopped
	timer.Stop()
	w.cancel()
}

// afterPause returns a channel that says when the next poll is due.
func (w *watcher) afterPause(pause time.Duration) <-chan time.Time {
	if !w.db.applicationSeen.Load() {
		pause = idlePause
	}
	return time.After(pause)
}

// poll passes over a failure, since the transaction itself meets the same one.
func (w *watcher) poll(ctx context.Context) serverTransactions {
	listed, _ := w.db.showTransactions(ctx)
	return listed
}

// watchStatements terminates the transaction if it waits for an old one. It returns when the commit begins, or when the
// watcher is stopped.
func (w *watcher) watchStatements(ctx context.Context) (reachedCommit bool) {
	for {
		select {
		case <-w.committing:
			return true
		case <-w.stopping:
			return false
		case <-w.afterPause(statementPause):
		}
		listed := w.poll(ctx)
		own, open := listed.findOpen(w.name)
		blockers := listed.blockersWhere(func(t serverTransaction) bool {
			return own.waitsFor(t) && t.Age >= blockerAge
		})
		if open && len(blockers) > 0 {
			w.blockage.Store(&Blockage{By: blockers, On: own.awaited})
			_ = w.db.terminateTransactions(ctx, []string{own.ID})
		}
	}
}

// watchCommit protects writers, and reports a commit that is held up, until the watcher is stopped.
func (w *watcher) watchCommit(ctx context.Context) {
	began := time.Now()
	pause := commitPause
	for {
		select {
		case <-w.stopping:
			return
		case <-w.afterPause(pause):
		}
		listed := w.poll(ctx)
		own, open := listed.findOpen(w.name)
		w.db.protectWriters(ctx, listed, own, func(entity Element) bool { return w.deleted[entity] })
		if open && time.Since(began) > heldUpAfter {
			pause = heldUpPause
			w.heldUp(listed.possibleBlockersOf(own))
		}
	}
}

// Await returns once the server no longer has the named transaction, whose outcome is then final. Its commit may be
// held up for any length of time; heldUp, if not nil, is told by whom. Meanwhile Await protects writers as the
// transaction's watcher would.
func (db *Database) Await(ctx context.Context, name string, heldUp func([]Blocker)) error {
	// What the transaction deletes is not known here, so every relationship counts as deleted.
	isDeleted := func(entity Element) bool { return entity.Relationship }
	began := time.Now()
	for {
		listed, err := db.showTransactionsWithRetry(ctx)
		if err != nil {
			return err
		}
		committing, open := listed.findOpen(name)
		if !open {
			return nil
		}
		db.protectWriters(ctx, listed, committing, isDeleted)
		if heldUp != nil && time.Since(began) > heldUpAfter {
			heldUp(append(listed.possibleBlockersOf(committing), committing.Blocker))
		}
		time.Sleep(heldUpPause)
	}
}

// protectWriters terminates the writers that wait for a committing transaction, and whose write Neo4j may then drop.
func (db *Database) protectWriters(
	ctx context.Context, listed serverTransactions, committing serverTransaction, isDeleted func(Element) bool,
) {
	endangered := listed.blockersWhere(func(t serverTransaction) bool {
		if t.ours || !t.waitsFor(committing) {
			return false
		}
		waitsForDeleted := t.awaited != nil && isDeleted(*t.awaited)
		return waitsForDeleted || mayWriteWithoutTrace(t.statement)
	})
	if len(endangered) == 0 {
		return
	}
	var ids []string
	for _, writer := range endangered {
		ids = append(ids, writer.ID)
	}
	names := NameBlockers(endangered)
	if err := db.terminateTransactions(ctx, ids); err != nil {
		slog.Warn("could not terminate a writer whose write Neo4j may drop", "transactions", names, "error", err)
		return
	}
	slog.Warn("terminated a writer, since Neo4j would have dropped its write", "transactions", names)
}
