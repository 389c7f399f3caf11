package subject

import (
	"context"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// withdrawnDependents finds the dependents that the application took from their owners, and that have got no other.
// No range shows them. But the archive still has them, and they belong to nobody else, so an erasure must reach them.
func withdrawnDependents(
	ctx context.Context, archive archival.Versions, links []*Link,
) (map[format.Entity]bool, error) {
	var dependents []format.Entity
	for _, link := range links {
		if dependent, isWithdrawn := link.withdrawnDependent(); isWithdrawn {
			dependents = append(dependents, dependent)
		}
	}
	headers, err := ReadHeaders(ctx, archive, dependents)
	withdrawn := map[format.Entity]bool{}
	for dependent, versions := range headers {
		withdrawn[dependent] = format.NewestDue(versions).Ending.Cause == format.Withdrawn
	}
	return withdrawn, err
}

// withdrawnDependent returns the end that was the other's dependent, if the relationship was withdrawn.
func (l *Link) withdrawnDependent() (dependent format.Entity, found bool) {
	switch {
	case l.Due.Ending.Cause != format.Withdrawn || l.Due.Owner == format.NeitherSide:
		return format.Entity{}, false
	case l.Due.Owner == format.StartSide:
		return l.End, true
	}
	return l.Start, true
}
