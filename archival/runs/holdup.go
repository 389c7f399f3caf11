package runs

import (
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// repeatWarning is how often the log repeats that a run is still held up.
const repeatWarning = 30 * time.Second

// A holdUp tells the log and the page which transactions a run is waiting for. It is safe for concurrent use.
type holdUp struct {
	meter *progress.Meter

	mutex    sync.Mutex
	subject  string
	loggedAt time.Time
}

func (h *holdUp) forCommit(suspects []neo4jdb.Blocker) {
	h.tell("Neo4j holds a commit up until another transaction ends", suspects)
}

func (h *holdUp) forEarlierCommit(suspects []neo4jdb.Blocker) {
	h.tell("a batch whose outcome is not known is still open in Neo4j", suspects)
}

func (h *holdUp) forLocks(blockers []neo4jdb.Blocker) {
	h.tell("some entities are put off, because another transaction has locked them or their neighbours", blockers)
}

func (h *holdUp) forLateWriters(running []neo4jdb.Blocker) {
	h.tell("hidden nodes are removed once the transactions that could still write to them have ended", running)
}

func (h *holdUp) tell(what string, blockers []neo4jdb.Blocker) {
	reason, subject := what, what
	if len(blockers) > 0 {
		reason += "; waiting for " + neo4jdb.NameBlockers(blockers)
		subject += blockers[0].ID
	}
	h.meter.Wait(reason)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if subject != h.subject || time.Since(h.loggedAt) > repeatWarning {
		h.subject, h.loggedAt = subject, time.Now()
		slog.Warn(reason)
	}
}

func (h *holdUp) over() { h.meter.Wait("") }
