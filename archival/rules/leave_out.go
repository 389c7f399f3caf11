package rules

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// checkLeaveOut refuses an entry for something that is due, as it can be through another label, a rule for every label,
// or as a dependent. It warns of an entry that names nothing, since a misspelt one keeps nothing out.
func (r Rules) checkLeaveOut(ctx context.Context, source *neo4jdb.Database, cutoffs []time.Time) error {
	leaveOut := r.Settings.LeaveOut
	if len(leaveOut) == 0 {
		return nil
	}
	var labels, types, keys []string
	err := neo4jdb.Retry(ctx, func() (err error) {
		if labels, types, err = source.NamesInUse(ctx); err != nil {
			return err
		}
		keys, err = source.PropertyKeys(ctx)
		return err
	})
	if err != nil {
		return err
	}

	selection := r.Select(source, cutoffs)
	names := slices.Concat(labels, types)
	unused := slices.Clone(leaveOut)
	for _, name := range names {
		for _, entry := range leaveOut.EntriesFor(name) {
			property := entry[min(len(name)+1, len(entry)):]
			if property != "" && !slices.Contains(keys, property) {
				continue
			}
			unused = slices.DeleteFunc(unused, func(other string) bool { return other == entry })
			isDue, err := selection.MakesDue(ctx, name, property)
			if err != nil {
				return err
			}
			if isDue {
				refusal := config.DeletedByRule(entry)
				return usererror.Invalid("archive.leave_out", refusal.Cause, refusal.Hint)
			}
		}
	}
	for _, entry := range unused {
		slog.Warn("an entry of archive.leave_out names nothing in the source; check its spelling", "entry", entry)
	}
	return nil
}

// NextRound returns the round of the context that follows one, given the label sets that are known to be linked. Its
// Sets are zero if none is left to read.
func (r Rules) NextRound(last neo4jdb.ContextRound, linked format.LabelSets) neo4jdb.ContextRound {
	next := neo4jdb.ContextRound{Done: last.Done.Union(last.Sets), LeaveOut: r.Settings.LeaveOut}
	next.Sets = linked.Without(next.Done).Where(func(labels []string) bool { return !next.LeaveOut.HasAny(labels...) })
	return next
}
