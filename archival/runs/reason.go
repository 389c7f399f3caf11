package runs

import (
	"cmp"
	"slices"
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
	KeptNotBackedUp      Reason = "not_backed_up"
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

// A wording is a reason in words for people.
type wording struct {
	// cause stands after a count or a name, so it has no subject.
	cause string
	// hint says what to do about it, if anything can be done.
	hint string
}

var wordings = map[Reason]wording{
	KeptByNewerData: {
		cause: "linked to newer data",
		hint:  "They go once that is due too. Set archive.cut_links to delete them now.",
	},
	KeptProtected: {
		cause: "restored, and still on hold",
		hint:  "They go when the hold ends. The same restore with --hold 0 ends it now.",
	},
	KeptWithEnds: {cause: "between two nodes that both stay"},
	KeptNotDue:   {cause: "edited during the run, and no longer due"},
	KeptNotBackedUp: {
		cause: "copied again after the backup on which this purge rests",
		hint:  "The next run backs them up, and deletes them.",
	},
	KeptNotArchivable: {
		cause: "too large or otherwise impossible to archive exactly, or linked to something that is",
		hint: "Correct the value in the source. A rule's unless can exempt a node, " +
			"and archive.leave_out a property of the context.",
	},
	KeptUnproven: {cause: "not intact when read back from the archive", hint: "Run `coldgraph verify`."},
	KeptChanging: {
		cause: "edited again after each copy",
		hint:  "The next run tries again. If a property dates the edits, list it under the rule's last_used.",
	},
	KeptBusy:   {cause: "locked by another transaction at each try", hint: "The next run tries again."},
	KeptFailed: {cause: "refused by Neo4j when deleted", hint: "The next run tries again."},
	KeptOverBudget: {
		cause: "past the limit of archive.max_delete_percent, since more fell due during the run",
		hint:  "The next run goes on.",
	},
	Unreadable: {
		cause: "with a time that cannot be read, and so never due",
		hint:  "Correct the values, or give the rule a `format`, a `unit` or an `earliest` that reads them.",
	},
	ContextNotArchivable: {
		cause: "part of the context, and impossible to archive exactly",
		hint:  "Correct the value in the source, or list the property under archive.leave_out.",
	},

	LacksRelationships: {
		cause: "left without some relationships",
		hint:  "The next purge or restore puts them back.",
	},
	KeyTaken: {
		cause: "edited while being deleted, and not put back, because a live node has the same key",
		hint:  "The edited node is in the archive. Merge the two if they are one.",
	},
	Unattached: {
		cause: "not attached again to a node that was put back",
		hint:  "`coldgraph restore --run RUN` may bring it back.",
	},
	EndGone: {cause: "not put back with one of its nodes, because the other is gone"},
}

// Explain words the reason for people.
func (r Reason) Explain() string { return cmp.Or(wordings[r].cause, string(r)) }

// Hint says in sentences what to do about it. It may be empty.
func (r Reason) Hint() string { return wordings[r].hint }

// ByDesign reports whether keeping for this reason is what the settings ask for.
func (r Reason) ByDesign() bool {
	byDesign := []Reason{KeptByNewerData, KeptProtected, KeptWithEnds, KeptNotDue, KeptNotBackedUp, EndGone}
	return slices.Contains(byDesign, r)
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
	// Description names a node by its key, and a relationship by its ends. It is never stored.
	Description string `json:"description,omitempty"`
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

// Entity names the node or the relationship for people.
func (p Problem) Entity() string {
	return cmp.Or(p.Description, format.DescribeByID(format.IndexKey{Kind: p.Kind, Name: p.Name}, p.ID))
}
