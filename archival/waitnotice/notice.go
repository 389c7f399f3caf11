// Package waitnotice tells the log and the page which of the application's transactions a run is waiting for.
package waitnotice

import (
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// repeatEvery is how often the log repeats that a run is still waiting for the same.
const repeatEvery = 30 * time.Second

// A Notice shows one wait at a time. It is safe for concurrent use.
type Notice struct {
	meter *progress.Meter

	mutex      sync.Mutex
	lastLogged string
	loggedAt   time.Time
}

// New returns a Notice that shows nothing yet.
func New(meter *progress.Meter) *Notice { return &Notice{meter: meter} }

// ForCommit shows that Neo4j does not finish a commit, probably because of one of these transactions.
func (n *Notice) ForCommit(suspects []neo4jdb.Blocker) {
	n.show("Neo4j holds a commit up until another transaction ends", suspects)
}

// ForEarlierCommit is ForCommit for a transaction whose connection was lost.
func (n *Notice) ForEarlierCommit(suspects []neo4jdb.Blocker) {
	n.show("a batch whose outcome is not known is still open in Neo4j", suspects)
}

// ForLocks shows that entities were postponed, because these transactions have locks that the purge needs.
func (n *Notice) ForLocks(blockers []neo4jdb.Blocker) {
	n.show("some entities are put off, because another transaction has locked them or their neighbours", blockers)
}

// ForLateWriters shows that the second step of a purge waits for these transactions to end.
func (n *Notice) ForLateWriters(running []neo4jdb.Blocker) {
	n.show("hidden nodes are removed once the transactions that could still write to them have ended", running)
}

// Clear shows that the wait is over.
func (n *Notice) Clear() { n.meter.SetWaiting("") }

func (n *Notice) show(what string, blockers []neo4jdb.Blocker) {
	message := what
	// The message changes with the blockers' ages, so the log goes by the first one's id.
	subject := what
	if len(blockers) > 0 {
		message += "; waiting for " + neo4jdb.NameBlockers(blockers)
		subject += blockers[0].ID
	}
	n.meter.SetWaiting(message)

	n.mutex.Lock()
	defer n.mutex.Unlock()
	if subject != n.lastLogged || time.Since(n.loggedAt) > repeatEvery {
		n.lastLogged = subject
		n.loggedAt = time.Now()
		slog.Warn(message)
	}
}
