package runs

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// ControlID is the id of the control record in the archive's state.
const ControlID = "control"

// Control is the one record that says who may write to an archive, and how far that writer has come. Lease, cursor,
// counters and the open batch are saved together, so one compare-and-set fences them all. Its JSON is a stored format.
type Control struct {
	// Owner names the process that has the lease. It is empty when the lease is free.
	Owner string `json:"holder,omitempty"`
	// LeaseDuration is how long the lease outlasts its last renewal.
	LeaseDuration time.Duration `json:"term,omitempty"`
	Renewed       time.Time     `json:"renewed,omitzero"`
	// Term counts how often the lease was taken. Each marker carries the term in which it was written.
	Term int64 `json:"epoch,omitempty"`

	// Store is the source's store id. OtherStores says that the archive also holds what came from elsewhere.
	Store       string `json:"store,omitempty"`
	OtherStores bool   `json:"other_stores,omitempty"`

	// Marker is the last transaction that is known to have changed the source. Pending is the next, from before it
	// begins until its outcome is known.
	Marker  format.Marker  `json:"marker,omitzero"`
	Pending *format.Marker `json:"pending,omitempty"`
	// HiddenSince is the first run of which the source may still have hidden nodes.
	HiddenSince format.RunID `json:"hidden_since,omitzero"`
	// Detached lists, by id, the live nodes that lack relationships, with the run that began to purge them.
	Detached map[int64]format.RunID `json:"detached,omitempty"`

	// LinkedSets are the label sets whose timeless nodes are or ever were linked to due data, directly or through
	// others.
	LinkedSets format.LabelSets `json:"linked_label_sets,omitzero"`

	Upgrade UpgradeState `json:"upgrade,omitzero"`
	Removal RemovalState `json:"removal,omitzero"`
	// Recovery is set until a restore from a backup is finished.
	Recovery *Recovery `json:"recovery,omitempty"`

	LastRun format.RunID `json:"last_run,omitzero"`
	// ProtectedUntil says until when no purge may delete what a restore wrote.
	ProtectedUntil map[format.RunID]time.Time `json:"holds,omitempty"`

	// Each kind of run keeps its state here until its report is filed.
	Archiving *ArchiveState `json:"run,omitempty"`
	Restoring *RestoreState `json:"restore,omitempty"`
	Tasks     Tasks         `json:"tasks,omitzero"`
}

// Tasks holds the state of the runs that never write to the source.
type Tasks struct {
	Importing *ImportState `json:"insights_import,omitempty"`
}

// LoadControl reads the control record without the lease, so another process may change it at any moment. It fails
// with ErrRecovering while the archive is half restored, which keeps every reader out.
func LoadControl(ctx context.Context, state archival.State) (*Control, error) {
	control := &Control{}
	if _, err := state.Load(ctx, ControlID, control); err != nil {
		return control, err
	}
	return control, control.checkOpen(ctx)
}

// LastClosedRun is the last run up to which none is unfinished, so that no more is written in the name of any.
func (c *Control) LastClosedRun() format.RunID {
	last := c.LastRun
	for _, kind := range allKinds {
		if report := c.storedReport(kind); report != nil {
			last = min(last, report.Run-1)
		}
	}
	return last
}

// AwaitsSource reports whether an earlier run has left something that only the source can settle.
func (c *Control) AwaitsSource() bool {
	hasOpenBatch := c.Pending != nil || c.Restoring != nil || (c.Archiving != nil && c.Archiving.Open != nil)
	return hasOpenBatch || c.HiddenSince != 0 || len(c.Detached) > 0
}

// ClosePending ends the pending transaction, if there is one, once its outcome is known.
func (c *Control) ClosePending(committed bool) {
	if committed && c.Pending != nil {
		c.Marker = *c.Pending
	}
	c.Pending = nil
}

// NoteDetached notes that a run has taken relationships from a node that is live. The first such run is kept.
func (c *Control) NoteDetached(node int64, run format.RunID) {
	if c.Detached == nil {
		c.Detached = map[int64]format.RunID{}
	}
	if c.Detached[node] == 0 {
		c.Detached[node] = run
	}
}

// ProtectedRuns lists the runs whose entities no purge may delete yet.
func (c *Control) ProtectedRuns() map[format.RunID]bool {
	protected := map[format.RunID]bool{}
	for run, until := range c.ProtectedUntil {
		if time.Now().Before(until) {
			protected[run] = true
		}
	}
	return protected
}

// leaseIsLive reports whether, by this host's clock, some process has the lease.
func (c *Control) leaseIsLive() bool {
	return c.Owner != "" && time.Since(c.Renewed) <= c.LeaseDuration
}

// storedReport returns the report within the state of the unfinished run of a kind, or nil.
func (c *Control) storedReport(kind Kind) *Report {
	switch {
	case kind == KindArchive && c.Archiving != nil:
		return &c.Archiving.Report
	case kind == KindRestore && c.Restoring != nil:
		return &c.Restoring.Report
	case kind == KindImport && c.Tasks.Importing != nil:
		return &c.Tasks.Importing.Report
	}
	return nil
}

// unfinishedReport returns a copy of storedReport, which shows the open batches as unsettled.
func (c *Control) unfinishedReport(kind Kind) *Report {
	stored := c.storedReport(kind)
	if stored == nil {
		return nil
	}
	report := stored.Clone()
	switch {
	case kind == KindArchive && c.Archiving.Open != nil:
		report.Unsettled = c.Archiving.Open.Size()
	case kind == KindRestore:
		for _, placement := range c.Restoring.Open {
			report.Unsettled.Add(placement.Kind, int64(len(placement.Refs)))
		}
	}
	return report
}

// dropState forgets the unfinished run of a kind.
func (c *Control) dropState(kind Kind) {
	switch kind {
	case KindArchive:
		c.Archiving = nil
	case KindRestore:
		c.Restoring = nil
	case KindImport:
		c.Tasks.Importing = nil
	}
}
