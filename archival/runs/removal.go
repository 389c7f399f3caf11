package runs

import (
	"context"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// RemovalState says how erasures and expiries stand. Package lifecycle makes them, and keeps the details.
type RemovalState struct {
	Latest format.RunID `json:"latest,omitzero"`
	// Changing is set from before the latest one changes the first record until it has changed the last document.
	Changing bool `json:"changing,omitempty"`
	// Uncleared lists those whose data may still be on a disk, in a snapshot, or in the newest backup.
	Uncleared []format.RunID `json:"uncleared,omitempty"`
	// ExpiredBefore is the latest time before which data has expired. A copy passes over what is older.
	ExpiredBefore time.Time `json:"expired_before,omitzero"`
}

// IsUnfinished reports whether a removal is under way, or was stopped.
func (s RemovalState) IsUnfinished() bool { return s.Changing || len(s.Uncleared) > 0 }

// HasMovedSince reports whether a removal has begun or ended its changes since an earlier state.
func (s RemovalState) HasMovedSince(earlier RemovalState) bool {
	return s.Latest != earlier.Latest || s.Changing != earlier.Changing
}

// ErrRemoving says that no run can begin, because a removal has changed some of its documents and not the others.
var ErrRemoving = usererror.New("an erasure or an expiry was stopped before its end",
	"repeat that command, or run `coldgraph archive`, which finishes it first")

// ErrRemovedMeanwhile says that a reading has failed or is in doubt, because documents were removed under it.
var ErrRemovedMeanwhile = usererror.New("an erasure or an expiry was at work while the archive was read",
	"run the same command again")

// Removed says what removals have taken from the documents of a run.
type Removed struct {
	// Last is the latest removal that the run's count of documents allows for.
	Last format.RunID `json:"last"`
	// Uncounted has, by index, those that went before the run was filed, and so before it had that count.
	Uncounted map[string]int64 `json:"uncounted,omitempty"`
	// ErasedMonths counts those that were erased, by the months in UTC of their times and of their ends' times.
	ErasedMonths map[string]int64 `json:"erased_months,omitempty"`
	// ErasedTimeless counts the others that were erased, which were context.
	ErasedTimeless int64 `json:"erased_timeless,omitempty"`
}

// AllowFor lowers the run's count of its documents by those that a removal takes, unless it has done so before.
func (r *Report) AllowFor(removal format.RunID, isErasure bool, byIndex map[string]archival.MonthlyCounts) {
	if r.Removed.Last == removal {
		return
	}
	r.Removed.Last = removal
	for index, removed := range byIndex {
		if counted, isCounted := r.Documents[index]; isCounted {
			r.Documents[index] = counted.Less(removed)
		} else {
			r.Removed.Uncounted = added(r.Removed.Uncounted, index, removed.Count)
		}
		if !isErasure {
			continue
		}
		r.Removed.ErasedTimeless += removed.Timeless
		for _, months := range []map[string]int64{removed.Months, removed.OwnMonths} {
			for month, count := range months {
				r.Removed.ErasedMonths = added(r.Removed.ErasedMonths, month, count)
			}
		}
	}
}

// AmendAny changes the report of a run, whether or not that is filed. An archive run that is not filed cannot be
// resumed afterwards.
func (s *Session) AmendAny(ctx context.Context, run format.RunID, change func(*Report)) error {
	for _, kind := range allKinds {
		if unfinished := s.Report(kind); unfinished == nil || unfinished.Run != run {
			continue
		}
		return s.SaveNow(func(c *Control) {
			change(c.storedReport(kind))
			if kind == KindArchive {
				c.Archiving.Request = ""
			}
		})
	}
	return Amend(ctx, s.Archive, run, change)
}

// ForgetValues takes out the texts that may quote a value of what is erased, and reports whether there were any. The
// examples of a restore and of an import do not say which entity they are about, so all of those go.
func (r *Report) ForgetValues(isErased func(Problem) bool) (changed bool) {
	for i, problem := range r.Problems {
		if problem.Detail != "" && isErased(problem) {
			r.Problems[i].Detail = ""
			changed = true
		}
	}
	if r.Restore != nil && len(r.Restore.Conflicts)+len(r.Restore.Deleted) > 0 {
		r.Restore.Conflicts = []Unrestored{}
		r.Restore.Deleted = []Unrestored{}
		changed = true
	}
	if r.Import != nil && len(r.Import.Problems) > 0 {
		r.Import.Problems = []string{}
		changed = true
	}
	return changed
}
