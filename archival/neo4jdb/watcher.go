package neo4jdb

import (
	"context"
	"log/slog"
	"regexp"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// These pauses lie between two looks: during the statements, during the commit, and once that is held up. A writer
	// that comes after the last look at a commit is missed.
	statementPause = 100 * time.Millisecond
	commitPause    = time.Millisecond
	heldUpPause    = 5 * time.Millisecond
	// idlePause replaces them until an application has shown itself, since each look costs the server.
	idlePause = 250 * time.Millisecond
	// commitPatience is how long a commit may take before it counts as held up.
	commitPatience = 2 * time.Second
)

// A Blockage says why a transaction gave up a statement.
type Blockage struct {
	By []Blocker
	// On is the entity whose lock it waited for. It is nil for any other lock, such as that of a key.
	On *Resource
}

func (b *Blockage) asError() error {
	return &Error{Failure: Contended, Blockage: b, message: "locked by " + NameBlockers(b.By)}
}

// A watcher looks at a Transaction from outside. It ends a statement that waits long for a lock. During the commit it
// terminates the writers whose write Neo4j would acknowledge and then drop, so that they get an error instead.
type watcher struct {
	db     *Database
	name   string
	heldUp func([]Blocker)
	// deleted is written before the commit begins, and read only after.
	deleted map[Resource]bool
	blocked atomic.Pointer[Blockage]

	committing, closing, stopped chan struct{}
	cancel                       context.CancelFunc
}

func (db *Database) watch(ctx context.Context, name string, heldUp func([]Blocker)) *watcher {
	w := &watcher{db: db, name: name, heldUp: heldUp, deleted: map[Resource]bool{}}
	w.committing, w.closing, w.stopped = make(chan struct{}), make(chan struct{}), make(chan struct{})
	ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx)) // a commit outlives the run's context
	go func() {
		defer close(w.stopped)
		if w.watchStatements(ctx) {
			w.watchCommit(ctx)
		}
	}()
	return w
}

func (w *watcher) deletes(kind Resource, ids []int64) {
	for _, id := range ids {
		w.deleted[Resource{kind.Relationship, id}] = true
	}
}

func (w *watcher) commitBegins() { close(w.committing) }

func (w *watcher) stop() {
	close(w.closing)
	defer w.cancel()
	defer time.AfterFunc(time.Second, w.cancel).Stop() // the look at hand may still save a writer
	<-w.stopped
}

func (w *watcher) paced(pause time.Duration) time.Duration {
	if w.db.shared.Load() {
		return pause
	}
	return idlePause
}

// watchStatements reports whether the transaction has come as far as its commit. A failed look is passed over, here and
// during the commit: the transaction itself meets the same failure.
func (w *watcher) watchStatements(ctx context.Context) bool {
	for {
		select {
		case <-w.committing:
			return true
		case <-w.closing:
			return false
		case <-time.After(w.paced(statementPause)):
		}
		all, _ := w.db.transactions(ctx)
		own, open := named(all, w.name)
		blockers := blockersAmong(all, func(t transaction) bool { return own.waitsFor(t) && t.Age >= lockPatience })
		if open && len(blockers) > 0 {
			w.blocked.Store(&Blockage{By: blockers, On: own.wants})
			_ = w.db.terminate(ctx, []string{own.ID})
		}
	}
}

func (w *watcher) watchCommit(ctx context.Context) {
	began := time.Now()
	for pause := commitPause; ; {
		select {
		case <-w.closing:
			return
		case <-time.After(w.paced(pause)):
		}
		all, _ := w.db.transactions(ctx)
		own, open := named(all, w.name)
		w.db.protectWriters(ctx, all, own, func(r Resource) bool { return w.deleted[r] })
		if open && time.Since(began) > commitPatience {
			pause = heldUpPause
			w.heldUp(suspects(all, own))
		}
	}
}

// protectWriters terminates the writers that wait for a committing transaction, and whose write Neo4j may then drop.
func (db *Database) protectWriters(ctx context.Context, all []transaction, own transaction, deletes func(Resource) bool) {
	endangered := blockersAmong(all, func(t transaction) bool {
		waitsForDeleted := t.wants != nil && deletes(*t.wants)
		return !t.ours && t.waitsFor(own) && (waitsForDeleted || writesUnseen(t.statement))
	})
	if len(endangered) == 0 {
		return
	}
	var ids []string
	for _, writer := range endangered {
		ids = append(ids, writer.ID)
	}
	if err := db.terminate(ctx, ids); err != nil {
		slog.Warn("could not terminate a writer whose write Neo4j may drop", "transactions", NameBlockers(endangered), "error", err)
		return
	}
	slog.Warn("terminated a writer, since Neo4j would have dropped its write", "transactions", NameBlockers(endangered))
}

var (
	removesLabel         = regexp.MustCompile(`(?i)\bREMOVE\s+(\w+\.\w+\s*,\s*)*\w+\s*:`)
	relationshipVariable = regexp.MustCompile(`-\s*\[\s*(\w+)`)
	removedFrom          = regexp.MustCompile(`(?i)\bREMOVE\s+(?:\w+\.\w+\s*,\s*)*(\w+)\.`)
	assignedVariable     = regexp.MustCompile(`(?i)(?:\bSET|,)\s*(\w+)\s*(?:\.\s*\S+?\s*)?\+?=`)
)

// writesUnseen reports whether a statement that waits for a node may go on to a write that leaves no trace on that node
// once it is hidden: it removes a label, or it changes a property of a relationship that it has already found.
func writesUnseen(statement string) bool {
	relationships := map[string]bool{}
	for _, match := range relationshipVariable.FindAllStringSubmatch(statement, -1) {
		relationships[match[1]] = true
	}
	for _, match := range slices.Concat(assignedVariable.FindAllStringSubmatch(statement, -1), removedFrom.FindAllStringSubmatch(statement, -1)) {
		if relationships[match[1]] {
			return true
		}
	}
	return removesLabel.MatchString(statement)
}
