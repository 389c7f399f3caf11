package runs

import (
	"maps"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
	"github.com/coldgraph/coldgraph/internal/words"
)

// A Kind says what a run does.
type Kind int

// The kinds of run.
const (
	KindArchive Kind = iota // copies what is due, and may purge it
	KindRestore             // puts archived entities back into the source
	KindImport              // brings in another program's archive
)

var allKinds = [...]Kind{KindArchive, KindRestore, KindImport}

// A Report says what a run has done so far. Its JSON is stored, and is what `--json` and the API give.
type Report struct {
	Run      format.RunID `json:"run"`
	State    State        `json:"state"`
	Error    string       `json:"error,omitempty"` // why a run stopped, or was refused
	Cutoff   time.Time    `json:"cutoff"`          // the latest, where rules differ
	Delete   bool         `json:"delete"`
	Started  time.Time    `json:"started"`
	Finished time.Time    `json:"finished,omitzero"`
	Basis    Basis        `json:"basis,omitzero"`
	Tally
	// SideEffects are known once a purge is over.
	SideEffects SideEffects `json:"side_effects,omitzero"`
	// Unsettled counts a batch that may or may not have been committed. The next run or restore finds out.
	Unsettled EntityCounts `json:"unsettled,omitzero"`
	// Hidden counts the nodes that were still hidden when the run ended, and HiddenFor names the transactions for which
	// they waited. The next purge or restore removes them.
	Hidden    int64  `json:"hidden,omitempty"`
	HiddenFor string `json:"hidden_for,omitempty"`
	// Copied says that the copy came to its end, whatever became of the purge. WholeContext says that it stored the
	// context too, as it does if anything is due.
	Copied       bool `json:"copied,omitempty"`
	WholeContext bool `json:"whole_context,omitempty"`
	// ContextNodes counts the versions of nodes that this run wrote, and that were not due. It is known once the run is
	// over.
	ContextNodes int64            `json:"context_nodes"`
	Progress     progress.Reading `json:"progress,omitzero"` // while it runs
	Backups      BackupReport     `json:"backups,omitzero"`
	// Restore is set if the run is a restore, whose Tally is empty.
	Restore *RestoreReport `json:"restore,omitempty"`
	// Import is set if the run is an import, for which Due counts the old documents that could be read.
	Import *ImportReport `json:"import,omitempty"`
	// Documents counts what the run wrote, by index and month. Verification checks the archive against it.
	Documents map[string]archival.MonthlyCounts `json:"documents,omitempty"`
	// Removed is set once an erasure or an expiry has lowered those counts.
	Removed Removed `json:"removed,omitzero"`
	// DocumentsBefore is how many the archive held when a copy began, which tells whether damage came before it.
	DocumentsBefore *int64 `json:"documents_before,omitempty"`

	// Upgrade is set if the archive was upgraded from format 1 just before this run.
	Upgrade *UpgradeReport `json:"upgrade,omitempty"`
	// Amended says that the upgrade has counted the documents which it added to this run and to earlier ones.
	Amended bool `json:"amended,omitempty"`
}

// Kind says what kind of run this is the report of.
func (r *Report) Kind() Kind {
	switch {
	case r.Restore != nil:
		return KindRestore
	case r.Import != nil:
		return KindImport
	}
	return KindArchive
}

// Deleted counts what the run has deleted from the source.
func (r *Report) Deleted() EntityCounts {
	return EntityCounts{Nodes: r.Nodes.Deleted, Relationships: r.Relationships.Deleted}
}

// HasCopied reports whether this is an archive run whose copy came to its end. Format 1 says so only by the state.
func (r *Report) HasCopied() bool {
	return len(r.Basis.Rules) > 0 && (r.Copied || r.CameToItsEnd())
}

// CameToItsEnd is also true for a run that a guard kept from deleting, since that has copied all the same.
func (r *Report) CameToItsEnd() bool { return r.State == Finished || r.State == Refused }

// EntityCounts counts nodes and relationships apart.
type EntityCounts struct {
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"`
}

// Total counts nodes and relationships together.
func (c EntityCounts) Total() int64 { return c.Nodes + c.Relationships }

// String gives "2 nodes and 0 relationships".
func (c EntityCounts) String() string {
	return words.Counted(c.Nodes, "node") + " and " + words.Counted(c.Relationships, "relationship")
}

// Brief is String without a count of zero.
func (c EntityCounts) Brief() string {
	switch {
	case c.Relationships == 0:
		return words.Counted(c.Nodes, "node")
	case c.Nodes == 0:
		return words.Counted(c.Relationships, "relationship")
	}
	return c.String()
}

// Add counts more entities of a kind.
func (c *EntityCounts) Add(kind format.Kind, count int64) {
	if kind == format.KindRelationship {
		c.Relationships += count
	} else {
		c.Nodes += count
	}
}

// A Basis says what a run went by, for whoever reads its documents years later.
type Basis struct {
	Store    string      `json:"store"`
	Timezone string      `json:"timezone"`
	Rules    []RuleBasis `json:"rules"`
	Only     []string    `json:"only,omitempty"` // the labels that it was narrowed to
	CutLinks bool        `json:"cut_links"`
	Keys     format.Keys `json:"keys"`
	LeaveOut []string    `json:"leave_out,omitempty"`
}

// WithKeysOf appends to some keys the others that these runs had.
func WithKeysOf(keys format.Keys, reports []Report) format.Keys {
	for _, report := range reports {
		for _, key := range report.Basis.Keys {
			if !slices.ContainsFunc(keys, key.Equal) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// A RuleBasis says where a rule took its times from.
type RuleBasis struct {
	Label  string    `json:"label,omitempty"`
	Type   string    `json:"type,omitempty"`
	Time   string    `json:"time"`
	Cutoff time.Time `json:"cutoff"`
}

// A State says how a run stands.
type State string

// The states.
const (
	Running   State = "running"
	Stopped   State = "stopped" // the same command resumes it
	Finished  State = "finished"
	Refused   State = "refused"   // a guard kept it from deleting, or from deleting more
	Abandoned State = "abandoned" // a run with other rules began before it was finished
)

// Finish marks the run as finished now.
func (r *Report) Finish() {
	r.State = Finished
	r.Finished = time.Now().UTC()
}

// Stop marks the run as stopped before its end.
func (r *Report) Stop(cause error) {
	r.State = Stopped
	r.Error = cause.Error()
	r.Finished = time.Time{}
}

// Abandon marks an archive run that can no longer be resumed.
func (r *Report) Abandon() {
	r.State = Abandoned
	r.Error = "it was not finished when a restore, or a run with other settings, began; " +
		"the next run looks at everything again"
}

// Clone returns a copy whose counters do not change with those of the original.
func (r *Report) Clone() *Report {
	clone := *r
	clone.Tally = r.clone()
	if r.Restore != nil {
		clone.Restore = new(*r.Restore)
	}
	if r.Import != nil {
		clone.Import = new(*r.Import)
		clone.Import.Indices = maps.Clone(r.Import.Indices)
		clone.Import.Problems = slices.Clone(r.Import.Problems)
	}
	return &clone
}
