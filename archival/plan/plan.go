// Package plan says what an archive run that deletes would do now. It scans the source as the run would, and writes to
// neither server.
package plan

import (
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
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
	// These and each Outlook's Deleted are those of a purge that no guard refuses.
	runs.KeptCounts
	SideEffects runs.SideEffects `json:"side_effects,omitzero"`
	// Context is empty if nothing is due, since the run then skips it. LeaveOut is what the settings keep out of it.
	Context  runs.ContextCounts `json:"context"`
	LeaveOut []string           `json:"leave_out,omitempty"`
	// ContextNodes counts all nodes that would be copied and are not due: the context, and the other neighbours.
	ContextNodes int64 `json:"context_nodes"`
	// NewlyTimed counts what a new rule takes out of the context that the last run stored.
	NewlyTimed runs.Breakdown `json:"newly_timed,omitzero"`
	// Keyless counts the context nodes that have neither a true key nor a distinctive property, by label. Each edit of
	// one makes it another node in the archive.
	Keyless    map[string]int64 `json:"far_ends_without_key"`
	DenseNodes []DenseNode      `json:"hubs"`
	Problems   []runs.Problem   `json:"problems"`
	// Unfinished says that an earlier purge has left hidden nodes, or a node without some of its relationships. A purge
	// finishes that first.
	Unfinished bool           `json:"unfinished"`
	Guards     []guard.Result `json:"guards"`
	Copies     Copies         `json:"copies"`
}

// Copies says where data is kept once a purge has deleted it from the source.
type Copies struct {
	// Live counts the nodes of the cluster that have each document.
	Live int64 `json:"live"`
	// Repository holds the backups. It is empty if there are none.
	Repository string `json:"repository,omitempty"`
}

// Deleted counts what the purge would delete.
func (p *Plan) Deleted() runs.EntityCounts {
	return runs.EntityCounts{Nodes: p.Nodes.Deleted, Relationships: p.Relationships.Deleted}
}

// Exempt counts what is old enough, and kept from being due by a rule's unless or last_used.
func (p *Plan) Exempt() (exempt runs.Breakdown) {
	add := func(kind format.Kind, byName map[string]*Outlook) {
		for name, outlook := range byName {
			if outlook.Exempt > 0 {
				exempt.Count(format.IndexKey{Kind: kind, Name: name}, outlook.Exempt)
			}
		}
	}
	add(format.KindNode, p.Labels)
	add(format.KindRelationship, p.Types)
	return exempt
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
	// Description names it by its key.
	Description string `json:"description"`
}

// An Outlook is the plan for a label or a type, or for all of them. It balances as Due = Deleted + Kept.
type Outlook struct {
	Due     int64 `json:"due"`
	Deleted int64 `json:"deleted"`
	Kept    int64 `json:"kept"`    // it would be copied, and stay in the source
	NotDue  int64 `json:"staying"` // it has a time, and is not due
	// Exempt counts those of NotDue that are old enough, and that a rule's unless or last_used keeps.
	Exempt     int64            `json:"exempt,omitempty"`
	Unreadable int64            `json:"unreadable"`
	Oldest     time.Time        `json:"oldest,omitzero"`
	Newest     time.Time        `json:"newest,omitzero"`
	Forms      map[string]int64 `json:"forms,omitempty"` // how the times are stored
}

// outlooksOf returns the outlook of all nodes or all relationships, and that of one label or type.
func (p *Plan) outlooksOf(key format.IndexKey) (total, ofName *Outlook) {
	total, byName := &p.Nodes, p.Labels
	if key.Kind == format.KindRelationship {
		total, byName = &p.Relationships, p.Types
	}
	if byName[key.Name] == nil {
		byName[key.Name] = &Outlook{}
	}
	return total, byName[key.Name]
}

func (o *Outlook) add(seen neo4jdb.EntityTime, due bool) {
	switch {
	case due:
		o.Due++
	case seen.Exempt:
		o.NotDue++
		o.Exempt++
	case seen.State == neo4jdb.NotDue:
		o.NotDue++
	}
	if seen.State == neo4jdb.Unreadable {
		o.Unreadable++
	}
	at := seen.At
	if at.IsZero() {
		return
	}
	if o.Forms == nil {
		o.Forms = map[string]int64{}
	}
	o.Forms[seen.Form]++
	if o.Oldest.IsZero() || at.Before(o.Oldest) {
		o.Oldest = at
	}
	if o.Newest.IsZero() || at.After(o.Newest) {
		o.Newest = at
	}
}
