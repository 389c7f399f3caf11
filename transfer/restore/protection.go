package restore

import (
	"context"
	"maps"
	"time"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// What is restored is due again at once. So no purge may delete what a restore wrote, for as long as Job.ProtectFor
// says. The flag --hold sets that time, but the code calls it protection, to tell it from a legal hold.

func (j Job) protectionEnd() time.Time {
	return time.Now().Add(j.ProtectFor).UTC().Truncate(time.Second)
}

// protect lets the protection of a run begin now, and returns its end. That is zero if the job asks for none.
func (j Job) protect(c *runs.Control, run format.RunID) time.Time {
	if j.ProtectFor <= 0 {
		return time.Time{}
	}
	if c.ProtectedUntil == nil {
		c.ProtectedUntil = map[format.RunID]time.Time{}
	}
	c.ProtectedUntil[run] = j.protectionEnd()
	return c.ProtectedUntil[run]
}

// renewProtection gives this run's protection to the earlier restores whose entities it has met.
func (r *restorer) renewProtection(ctx context.Context) error {
	var protectedUntil map[format.RunID]time.Time
	r.session.Read(func(c *runs.Control) { protectedUntil = maps.Clone(c.ProtectedUntil) })
	newEnd := r.protectionEnd()
	for run, oldEnd := range protectedUntil {
		met := r.history.revisionsMet[run]
		if run == r.run || met == 0 {
			continue
		}
		written, err := r.Archive.CountWritten(ctx, run)
		if err != nil {
			return err
		}
		metAll := met >= written.Total()
		if newEnd.After(oldEnd) || (r.ShortenProtection && metAll) {
			protectedUntil[run] = newEnd
		}
	}
	r.session.SaveSoon(func(c *runs.Control) { c.ProtectedUntil = protectedUntil })
	return nil
}
