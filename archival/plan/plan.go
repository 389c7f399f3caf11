// Package plan says what an archive run that deletes would do now. It scans the source as the run would, and writes to
// neither server.
package plan

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Plan is what `coldgraph plan` prints.
type Plan struct {
	Cutoff        time.Time           `json:"cutoff"` // the latest, where rules differ
	Nodes         Outlook             `json:"nodes"`
	Relationships Outlook             `json:"relationships"`
	Labels        map[string]*Outlook `json:"labels"`
	Types         map[string]*Outlook `json:"types"`
	// Context is empty if nothing is due, since the run then skips it. LeaveOut is what the settings keep out of it.
	Context  runs.ContextCounts `json:"context"`
	LeaveOut []string           `json:"leave_out,omitempty"`
	// ContextNodes counts all nodes that would be copied and are not due: the context, and the other neighbours.
	ContextNodes int64 `json:"context_nodes"`
	// NewlyTimed counts what a new rule takes out of the context that the last run stored.
	NewlyTimed runs.ContextCounts `json:"newly_timed,omitzero"`
	// Keyless counts the context nodes that have neither a true key nor a distinctive property, by label. Each edit of
	// one makes it another node in the archive.
	Keyless    map[string]int64 `json:"far_ends_without_key"`
	DenseNodes []DenseNode      `json:"hubs"`
	Problems   []runs.Problem   `json:"problems"`
	// Unfinished says that an earlier purge has left hidden nodes, or a node without some of its relationships. A purge
	// finishes that first.
	Unfinished bool           `json:"unfinished"`
	Guards     []guard.Result `json:"guards"`
}

// Refusal returns the *archival.Refusal of the first guard that objects, or nil.
func (p *Plan) Refusal() error { return guard.FirstRefusal(p.Guards...) }

// RefusesCopy reports whether a guard would stop the run before any write.
func (p *Plan) RefusesCopy() bool { return slices.ContainsFunc(p.Guards, guard.Result.RefusesCopy) }

// A DenseNode is one of the due nodes or neighbours with the most relationships.
type DenseNode struct {
	ID     int64  `json:"id"`
	Label  string `json:"label"`
	Degree int64  `json:"degree"`
	Due    bool   `json:"due"`
}

// An Outlook is the plan for a label or a type, or for all of them.
type Outlook struct {
	Due        int64 `json:"due"`
	NotDue     int64 `json:"staying"` // it has a time, and is not due
	Unreadable int64 `json:"unreadable"`
	// Kept counts the due nodes that would be copied, and stay for their relationships to newer data.
	Kept   int64            `json:"kept"`
	Oldest time.Time        `json:"oldest,omitzero"`
	Newest time.Time        `json:"newest,omitzero"`
	Forms  map[string]int64 `json:"forms,omitempty"` // how the times are stored
}

// An observation is what a scan has seen of one entity.
type observation struct {
	time neo4jdb.EntityTime
	due  bool // a relationship may be due without a time of its own
	kept bool // by newer data, should it be due
}

func (o *Outlook) add(seen observation) {
	switch {
	case seen.due:
		o.Due++
		if seen.kept {
			o.Kept++
		}
	case seen.time.State == neo4jdb.NotDue:
		o.NotDue++
	}
	if seen.time.State == neo4jdb.Unreadable {
		o.Unreadable++
	}
	at := seen.time.At
	if at.IsZero() {
		return
	}
	if o.Forms == nil {
		o.Forms = map[string]int64{}
	}
	o.Forms[seen.time.Form]++
	if o.Oldest.IsZero() || at.Before(o.Oldest) {
		o.Oldest = at
	}
	if o.Newest.IsZero() || at.After(o.Newest) {
		o.Newest = at
	}
}
