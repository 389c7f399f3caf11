package guard

import "github.com/coldgraph/coldgraph/archival/runs"

// CheckExpiry refuses to let more than maxPercent of the archive's nodes expire at once, or of its relationships. The
// counts are of the entities that have a time of their own.
func CheckExpiry(expiring, archived runs.EntityCounts, maxPercent float64) Result {
	return checkShares(maxPercent, []share{
		{noun: "archived nodes", deleting: expiring.Nodes, of: archived.Nodes},
		{noun: "archived relationships with a time", deleting: expiring.Relationships, of: archived.Relationships},
	})
}
