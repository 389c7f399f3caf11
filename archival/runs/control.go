package runs

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

const controlID = "control"

// Control is the one record that says who may write to an archive, and how far that writer has come. Lease, cursor,
// counters and the open batch are saved together, so one compare-and-set fences them all.
type Control struct {
	Holder  string        `json:"holder,omitempty"` // empty when the lease is free
	Term    time.Duration `json:"term,omitempty"`   // how long the lease outlasts its last renewal
	Renewed time.Time     `json:"renewed,omitzero"`
	// Epoch counts how often the lease was taken. The source's marker calls it the term.
	Epoch int64 `json:"epoch,omitempty"`

	// Store is the source's store id. OtherStores says that the archive also holds what came from elsewhere.
	Store       string `json:"store,omitempty"`
	OtherStores bool   `json:"other_stores,omitempty"`

	// Marker is the last transaction that is known to have changed the source. Pending is the next, from before it
	// begins until its outcome is known.
	Marker  format.Marker  `json:"marker,omitzero"`
	Pending *format.Marker `json:"pending,omitempty"`
	// HiddenSince is the first run of which the source may still have hidden nodes.
	HiddenSince format.RunID `json:"hidden_since,omitzero"`
	// Detached lists, by id, the live nodes that lack relationships because a run has begun to purge them.
	Detached map[int64]format.RunID `json:"detached,omitempty"`

	LastRun format.RunID `json:"last_run,omitzero"`
	// Holds says until when the purge spares what a restore wrote.
	Holds map[format.RunID]time.Time `json:"holds,omitempty"`

	Run *runState `json:"run,omitempty"` // the run that is not finished
	// Restore is the restore whose report is not filed yet.
	Restore *Restoration `json:"restore,omitempty"`
	// Tasks is where other writers keep what they need in order to resume.
	Tasks map[string]json.RawMessage `json:"tasks,omitempty"`
}

// NextRun hands out the id under which the holder writes documents.
func (c *Control) NextRun() format.RunID {
	c.LastRun = format.NextRun(c.LastRun, time.Now())
	return c.LastRun
}

// detach notes that a run has taken relationships from a node that is live.
func (c *Control) detach(node int64, run format.RunID) {
	if c.Detached == nil {
		c.Detached = map[int64]format.RunID{}
	}
	c.Detached[node] = cmp.Or(c.Detached[node], run)
}

// heldRuns lists the restores whose hold has not ended.
func (c *Control) heldRuns() map[format.RunID]bool {
	held := map[format.RunID]bool{}
	for run, until := range c.Holds {
		if time.Now().Before(until) {
			held[run] = true
		}
	}
	return held
}

// A stage is one sweep over the ids of the source.
type stage string

const (
	copyNodes  stage = "copying nodes"
	copyLinks  stage = "copying relationships"
	checking   stage = "checking the copy"
	purgeNodes stage = "deleting nodes"
	purgeLinks stage = "deleting relationships"
	// finishing is the only stage of a run that clears the way for a restore. Any other run shows it as a phase.
	finishing stage = "removing hidden nodes"
	closing   stage = "writing the receipt"
)

// A runState is all that a run needs in order to resume.
type runState struct {
	Report  Report      `json:"report"`
	Request string      `json:"request"` // a hash of what was asked for; another request is another run
	Cutoffs []time.Time `json:"cutoffs"` // for each rule

	Stage  stage `json:"stage"`
	Cursor int64 `json:"cursor"` // every id below it is done with, and counted
	// NodeLimit and LinkLimit are above every id that the run looks at. LinkLimit is -1 until it is needed.
	NodeLimit int64 `json:"node_limit"`
	LinkLimit int64 `json:"link_limit"`
	// Documents is how many the archive held when the copy began, to notice if some go missing under it.
	Documents int64 `json:"documents"`

	// NodeBudget and LinkBudget are the counts of deleted entities at which the percentage guard stops the purge.
	// Percent is the limit from which they come.
	NodeBudget int64   `json:"node_budget"`
	LinkBudget int64   `json:"link_budget"`
	Percent    float64 `json:"percent,omitempty"`

	Batch     int64      `json:"batch"`
	Open      *openBatch `json:"open,omitempty"`
	Stripping *int64     `json:"stripping,omitempty"` // the hub at the cursor, once it has lost relationships
	// Revisit lists the ids that the stage has passed and not counted: those that were locked, and those put back.
	Revisit []int64 `json:"revisit,omitempty"`
}

func (s *runState) enter(next stage) { s.Stage, s.Cursor, s.Revisit = next, 0, nil }

// position names the batch that was opened last.
func (s runState) position() format.Marker { return format.Marker{Run: s.Report.Run, Batch: s.Batch} }

func (s stage) purges() bool { return s == purgeNodes || s == purgeLinks }
