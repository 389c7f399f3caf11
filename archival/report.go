package archival

import (
	"time"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/progress"
)

// A Report is the receipt of a run, so far as it has come.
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
	// ContextNodes counts the far ends that this run wrote. It is known once the run is over.
	ContextNodes int64            `json:"context_nodes"`
	Progress     progress.Reading `json:"progress,omitzero"` // while it runs
	// Restore is set if the run is a restore, whose Tally is empty.
	Restore *RestoreReport `json:"restore,omitempty"`
	// Import is set if the run is an import, for which Due counts the old documents that could be read.
	Import *ImportReport `json:"import,omitempty"`
	// Documents counts what the run wrote, by index and month. Verification checks the archive against it.
	Documents map[string]elastic.Tally `json:"documents,omitempty"`
	// DocumentsBefore is how many the archive held when a copy began, which tells whether damage came before it.
	DocumentsBefore *int64 `json:"documents_before,omitempty"`
}

// A Basis says what a run went by, for whoever reads its documents years later.
type Basis struct {
	Store    string      `json:"store"`
	Timezone string      `json:"timezone"`
	Rules    []RuleBasis `json:"rules"`
	Only     []string    `json:"only,omitempty"` // the labels that it was narrowed to
	CutLinks bool        `json:"cut_links"`
	Keys     format.Keys `json:"keys"`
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
	Working   State = "running"
	Stopped   State = "stopped" // the same command resumes it
	Finished  State = "finished"
	Refused   State = "refused"   // it copied, and a guard kept it from deleting
	Abandoned State = "abandoned" // a run with other rules began before it was finished
)

// Incomplete counts what needs a person's eye: all that was left in the source other than by design.
func (r *Report) Incomplete() int64 {
	count := r.Nodes.Unreadable + r.Relationships.Unreadable + max(r.Nodes.NotArchivable+r.Relationships.NotArchivable, r.KeptReasons[KeptNotArchivable])
	for reason, kept := range r.KeptReasons {
		if !reason.ByDesign() && reason != KeptNotArchivable {
			count += kept
		}
	}
	return count
}

func (r *Report) clone() *Report {
	clone := *r
	clone.Tally = NewTally()
	clone.Add(&r.Tally)
	return &clone
}
