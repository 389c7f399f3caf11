package copier

import (
	"time"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// The scans pass over what has expired in the archive, or each run would store it, and each expiry remove it again. A
// purge still deletes nothing without its copy: it has such an entity copied again when it comes to it.

// expiredBefore returns the time before which the archive's data has expired, or zero.
func (c *Copier) expiredBefore() (before time.Time) {
	c.Session.Read(func(control *runs.Control) { before = control.Removal.ExpiredBefore })
	return before
}

func hasExpired(at neo4jdb.EntityTime, before time.Time) bool {
	return !before.IsZero() && at.State == neo4jdb.Due && at.At.Before(before)
}

// relationshipHasExpired goes by a relationship's own time or, if it has none, by those of its ends.
func relationshipHasExpired(live *neo4jdb.Relationship, before time.Time) bool {
	if !live.Time.At.IsZero() {
		return !before.IsZero() && live.Time.At.Before(before)
	}
	return hasExpired(live.Start.Time, before) || hasExpired(live.End.Time, before)
}
