package runs

import (
	"cmp"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/words"
)

// Incomplete counts what needs a person's eye: all that was left in the source other than by design, and a backup
// that has failed.
func (r *Report) Incomplete() int64 {
	count := r.Nodes.Unreadable + r.Relationships.Unreadable + r.Context.NotArchivable
	// Copy and purge each count what cannot be archived, so it is taken only once.
	notCopied := r.Nodes.NotArchivable + r.Relationships.NotArchivable
	count += max(notCopied, r.KeptReasons[KeptNotArchivable])
	for reason, kept := range r.KeptReasons {
		if !reason.ByDesign() && reason != KeptNotArchivable {
			count += kept
		}
	}
	notPutBack := r.NotPutBack[KeyTaken] + r.NotPutBack[LacksRelationships] + r.NotPutBack[Unattached]
	if r.Backups.Error != "" {
		count++
	}
	return count + r.Hidden + notPutBack
}

// Caveats says in sentences what the counts alone would not show.
func (r *Report) Caveats() (caveats []string) {
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	if r.Upgrade != nil {
		add("%s", r.Upgrade)
	}
	if caveat := r.outcomeCaveat(); caveat != "" {
		add("%s", caveat)
	}
	if r.Delete && r.Cutoff.IsZero() {
		add("This run only finished an earlier purge, before a restore.")
	}
	if r.PutBackOfEarlier > 0 {
		add("Put back into the source, though an earlier run counts them as deleted: %s.",
			words.Counted(r.PutBackOfEarlier, "entity"))
	}
	if r.Hidden > 0 {
		add("Still in the source, hidden under the label %s: %s, waiting for %s. "+
			"The next purge or restore removes them.",
			neo4jdb.HiddenLabel, words.Counted(r.Hidden, "node"), cmp.Or(r.HiddenFor, "the second step"))
	}
	if count := r.NotPutBack[EndGone]; count > 0 {
		add("Not put back with their nodes, because the other end is gone: %s.", words.Counted(count, "relationship"))
	}
	if r.Backups.Error != "" {
		add("The backups need a look: %s.", r.Backups.Error)
	}
	return caveats
}

// outcomeCaveat says how far the counts of deleted or restored entities can be taken at their word.
func (r *Report) outcomeCaveat() string {
	hasUnsettled := r.Unsettled.Total() > 0
	unsettled := r.Unsettled.String()
	deleted := r.Deleted().Total()
	verb := "deleted"
	if r.Kind() == KindRestore {
		verb = "restored"
	}
	switch {
	case r.State == Running && hasUnsettled: // Its process may have been killed a moment ago.
		return "The batch at hand, of " + unsettled + ", is not counted yet."
	case r.State == Running:
		return ""
	case hasUnsettled:
		return "The outcome of the last batch is unknown: up to " + unsettled + " more may have been " + verb +
			". The next run or restore finds out."
	case r.Delete && r.State != Finished && deleted == 0:
		return "Nothing was deleted."
	case r.Kind() == KindRestore && r.Restore.Gap != nil:
		return r.Restore.Gap.describe(r.Deleted())
	case r.Kind() == KindRestore && deleted > 0:
		return "The source no longer has " + r.Deleted().Brief() + " that were restored earlier. " +
			"They count as purged again."
	}
	return ""
}
