package runs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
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
	// Unsettled counts a batch that may or may not have been committed. The next run or restore finds out.
	Unsettled Unsettled `json:"unsettled,omitzero"`
	// Hidden counts the nodes that were still hidden when the run ended, and HiddenFor names the transactions for which
	// they waited. The next purge or restore removes them.
	Hidden    int64  `json:"hidden,omitempty"`
	HiddenFor string `json:"hidden_for,omitempty"`
	// ContextNodes counts the far ends that this run wrote. It is known once the run is over.
	ContextNodes int64            `json:"context_nodes"`
	Progress     progress.Reading `json:"progress,omitzero"` // while it runs
	// Restore is set if the run is a restore, whose Tally is empty.
	Restore *RestoreReport `json:"restore,omitempty"`
	// Import is set if the run is an import, for which Due counts the old documents that could be read.
	Import *ImportReport `json:"import,omitempty"`
	// Documents counts what the run wrote, by index and month. Verification checks the archive against it.
	Documents map[string]archival.MonthlyCounts `json:"documents,omitempty"`
	// DocumentsBefore is how many the archive held when a copy began, which tells whether damage came before it.
	DocumentsBefore *int64 `json:"documents_before,omitempty"`
}

// Unsettled counts the entities of a batch whose outcome is not known.
type Unsettled struct {
	Nodes         int64 `json:"nodes"`
	Relationships int64 `json:"relationships"`
}

// Total counts nodes and relationships together.
func (u Unsettled) Total() int64 { return u.Nodes + u.Relationships }

func (u *Unsettled) add(kind format.Kind, count int) {
	if kind == format.KindRelationship {
		u.Relationships += int64(count)
	} else {
		u.Nodes += int64(count)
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

// Incomplete counts what needs a person's eye: all that was left in the source other than by design.
func (r *Report) Incomplete() int64 {
	count := r.Nodes.Unreadable + r.Relationships.Unreadable + max(r.Nodes.NotArchivable+r.Relationships.NotArchivable, r.KeptReasons[KeptNotArchivable])
	for reason, kept := range r.KeptReasons {
		if !reason.ByDesign() && reason != KeptNotArchivable {
			count += kept
		}
	}
	return count + r.Hidden + r.NotPutBack[KeyTaken] + r.NotPutBack[LacksRelationships] + r.NotPutBack[Unattached]
}

// Caveats says in sentences what the counts alone would not show.
func (r *Report) Caveats() (caveats []string) {
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	verb, deleted := "deleted", r.Nodes.Deleted+r.Relationships.Deleted
	if r.Restore != nil {
		verb = "restored"
	}
	switch {
	case r.State == Running && r.Unsettled.Total() > 0: // it may have been killed a moment ago
		add("Unsettled, being the batch at hand: %s and %s.",
			counted(r.Unsettled.Nodes, "node"), counted(r.Unsettled.Relationships, "relationship"))
	case r.State == Running:
	case r.Unsettled.Total() > 0:
		add("Unsettled, and not counted below: up to %s and %s more may have been %s. The next run or restore finds out.",
			counted(r.Unsettled.Nodes, "node"), counted(r.Unsettled.Relationships, "relationship"), verb)
	case r.Delete && r.State != Finished && deleted == 0:
		add("Nothing was deleted.")
	case r.Restore != nil && deleted > 0:
		add("Counted as purged again, being restored earlier and not in the source now: %s and %s.",
			counted(r.Nodes.Deleted, "node"), counted(r.Relationships.Deleted, "relationship"))
	}
	if r.Delete && r.Cutoff.IsZero() {
		add("This run only finished an earlier purge, before a restore.")
	}
	if r.PutBackOfEarlier > 0 {
		add("Put back into the source, though an earlier run counts them as deleted: %s.", counted(r.PutBackOfEarlier, "entity"))
	}
	if r.Hidden > 0 {
		add("Still in the source, hidden under the label %s: %s, waiting for %s. The next purge or restore removes them.",
			neo4jdb.HiddenLabel, counted(r.Hidden, "node"), cmp.Or(r.HiddenFor, "the second step"))
	}
	if stranded := r.NotPutBack[EndGone]; stranded > 0 {
		add("Not put back with their nodes, because the other end is gone: %s.", counted(stranded, "relationship"))
	}
	return caveats
}

func counted(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}

// abandon marks a run that can no longer be resumed.
func (r *Report) abandon() {
	r.State = Abandoned
	r.Error = "it was not finished when a restore, or a run with other settings, began; the next run looks at everything again"
}

func (r *Report) clone() *Report {
	clone := *r
	clone.Tally = NewTally()
	clone.Add(&r.Tally)
	return &clone
}
