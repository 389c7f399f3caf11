package runs

import (
	"cmp"
	"strconv"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A Reason says why something stayed in the source.
type Reason string

// These reasons say why a due entity was not deleted. They are counted under Tally.KeptReasons.
const (
	KeptByNewerData      Reason = "newer_links"
	KeptProtected        Reason = "hold"
	KeptWithEnds         Reason = "ends_stay" // a relationship between nodes that both stay
	KeptNotDue           Reason = "no_longer_due"
	KeptNotArchivable    Reason = "not_archivable"
	KeptUnproven         Reason = "unproven"
	KeptChanging         Reason = "changing"
	KeptBusy             Reason = "busy"
	KeptFailed           Reason = "failed"
	KeptOverBudget       Reason = "over_budget"
	Unreadable           Reason = "unreadable"             // never due, so never counted as kept
	ContextNotArchivable Reason = "context_not_archivable" // likewise
)

// These reasons name what a purge could not put back as it was. They are counted under Tally.NotPutBack.
const (
	LacksRelationships Reason = "partly_stripped"
	KeyTaken           Reason = "key_taken"
	EndGone            Reason = "end_gone"
	Unattached         Reason = "unattached"
)

var explanations = map[Reason]string{
	KeptByNewerData:      "linked to newer data",
	KeptProtected:        "restored, and still on hold",
	KeptWithEnds:         "between nodes that stay",
	KeptNotDue:           "edited, and no longer due",
	KeptNotArchivable:    "cannot be archived exactly, or touches something that cannot",
	KeptUnproven:         "did not come back whole from the archive",
	KeptChanging:         "changed again each time it was copied",
	KeptBusy:             "in use by another transaction each time",
	KeptFailed:           "Neo4j refused to delete it",
	KeptOverBudget:       "past max_delete_percent",
	Unreadable:           "its time cannot be read",
	ContextNotArchivable: "belongs to the context, and cannot be archived exactly; archive.leave_out keeps it out",

	LacksRelationships: "in the source without some of its relationships, which the next purge or restore puts back",
	KeyTaken: "changed while it was being deleted, and a live node has its key; " +
		"the changed node is in the archive",
	Unattached: "a node is back in the source without a relationship that it had; " +
		"`coldgraph restore --run` may bring that back",
	EndGone: "stays purged, though one of its ends is back in the source, because the other is gone",
}

// Explain words the reason for people.
func (r Reason) Explain() string { return cmp.Or(explanations[r], string(r)) }

// ByDesign reports whether keeping for this reason is what the settings ask for.
func (r Reason) ByDesign() bool {
	return r == KeptByNewerData || r == KeptProtected || r == KeptWithEnds || r == KeptNotDue || r == EndGone
}

// Stays reports whether an entity that is named for this reason is still in the source.
func (r Reason) Stays() bool { return r != KeyTaken && r != EndGone && r != Unattached }

// A Problem names an entity that needs a person's eye.
type Problem struct {
	Reason Reason      `json:"reason"`
	Kind   format.Kind `json:"kind"`
	Name   string      `json:"name"` // its label or type
	ID     int64       `json:"id"`
	// IDText repeats an id that readers which hold numbers as floats, such as JavaScript, would round.
	IDText string `json:"id_text,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// maxExactFloat is the highest id that survives in a float.
const maxExactFloat = 1<<53 - 1

// ProblemWith names the entity with this Neo4j id, and with the label or type of key.
func ProblemWith(key format.IndexKey, id int64, reason Reason, detail string) Problem {
	problem := Problem{Reason: reason, Kind: key.Kind, Name: key.Name, ID: id, Detail: detail}
	if id > maxExactFloat {
		problem.IDText = strconv.FormatInt(id, 10)
	}
	return problem
}

// Noun says what the problem is about.
func (p Problem) Noun() string {
	if p.Kind == format.KindRelationship {
		return "relationship"
	}
	return "node"
}
