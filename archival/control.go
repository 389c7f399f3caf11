package archival

import (
	"encoding/json"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
)

const controlID = "control"

// Control is the one record that says who may write to an archive, and how far that writer has come. Lease, cursor,
// counters and the open receipt are saved together, so one compare-and-set fences them all.
type Control struct {
	Holder  string        `json:"holder,omitempty"` // empty when the lease is free
	Term    time.Duration `json:"term,omitempty"`   // how long the lease outlasts its last renewal
	Renewed time.Time     `json:"renewed,omitzero"`

	// Store is the source's store id. OtherStores says that the archive also holds what came from elsewhere.
	Store       string `json:"store,omitempty"`
	OtherStores bool   `json:"other_stores,omitempty"`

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
	closing    stage = "writing the receipt"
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
	NodeBudget int64 `json:"node_budget"`
	LinkBudget int64 `json:"link_budget"`

	Batch     int64        `json:"batch"`
	Open      *openReceipt `json:"open,omitempty"`
	Stripping *int64       `json:"stripping,omitempty"` // the hub that has lost some of its relationships
}

func (s *runState) enter(next stage) { s.Stage, s.Cursor = next, 0 }
