package restore

import (
	"cmp"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

const (
	maxNamed      = 20     // entities in a report, for each reason
	maxRemembered = 10_000 // names of nodes that a relationship may be in conflict with
)

// A counter counts what becomes of entities. It is safe for concurrent use.
type counter struct {
	started time.Time

	mutex     sync.Mutex
	counts    *runs.RestoreReport
	nodeNames map[int64]string // by position
	// These are the examples of counts as they are stored.
	storedConflicts, storedDeleted []runs.Unrestored
}

func newCounter(selection string) *counter {
	return &counter{started: time.Now().UTC(), counts: runs.NewRestoreReport(selection), nodeNames: map[int64]string{}}
}

func countsOf(report *runs.RestoreReport, kind format.Kind) *runs.RestoreCounts {
	if kind == format.KindRelationship {
		return &report.Relationships
	}
	return &report.Nodes
}

func (c *counter) live(it *item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	countsOf(c.counts, it.Kind).Live++
}

func (c *counter) restored(it *item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	countsOf(c.counts, it.Kind).Restored++
}

// broughtAlong counts a restored node that was not selected, but is the end of a relationship that was.
func (c *counter) broughtAlong(node *item) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	countsOf(c.counts, node.Kind).Restored++
	c.counts.BroughtAlong++
}

func (c *counter) deletedByApplication(it *item, keys format.Keys) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	countsOf(c.counts, it.Kind).Deleted++
	if len(c.counts.Deleted) < maxNamed {
		c.counts.Deleted = append(c.counts.Deleted, runs.Unrestored{Name: it.describe(keys)})
		c.storedDeleted = append(c.storedDeleted, runs.Unrestored{Name: it.describe(nil)})
	}
}

func (c *counter) conflict(it *item, keys format.Keys) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	countsOf(c.counts, it.Kind).Conflicts++
	if len(c.counts.Conflicts) >= maxNamed {
		return
	}
	example := runs.Unrestored{Name: it.describe(keys), Reason: it.conflict.cause, Hint: it.conflict.hint}
	c.counts.Conflicts = append(c.counts.Conflicts, example)
	example.Name = it.describe(nil)
	example.Reason = cmp.Or(it.conflict.causeWithoutValues, it.conflict.cause)
	c.storedConflicts = append(c.storedConflicts, example)
}

// rememberName keeps the name of a node that cannot be an end, for the conflicts of its relationships.
func (c *counter) rememberName(position int64, name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.nodeNames) < maxRemembered {
		c.nodeNames[position] = name
	}
}

func (c *counter) nameOf(position int64) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return cmp.Or(c.nodeNames[position], "a node")
}

// toStore returns a copy of a report whose examples quote no key or other value, since that may be personal data.
func (c *counter) toStore(report *runs.Report) runs.Report {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	stored := report.Clone()
	stored.Restore.Conflicts = append([]runs.Unrestored{}, c.storedConflicts...)
	stored.Restore.Deleted = append([]runs.Unrestored{}, c.storedDeleted...)
	return *stored
}

// report is that of a run that has just finished or, with a cause, stopped.
func (c *counter) report(run format.RunID, cause error) *runs.Report {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	report := &runs.Report{Run: run, Started: c.started, Tally: runs.NewTally(), Restore: new(*c.counts)}
	if cause == nil {
		report.Finish()
	} else {
		report.Stop(cause)
	}
	return report
}
