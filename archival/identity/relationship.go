package identity

import (
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// compareRelationship needs the entities of the ends, because ids that were freed together are used again together: a
// stranger may have a relationship's id, type and end ids.
func compareRelationship(archived *format.Document, live *format.Draft) Verdict {
	// A due relationship follows a neighbour that became another entity, or its due node would have both. Where a due
	// end is another entity, the old node keeps its relationship and the new node gets its own.
	keepsEnd := func(was, now format.End, isDue bool) bool {
		follows := live.IsDue() && !isDue && was.Time.UnixMilli() == now.Time.UnixMilli()
		return was.Entity == now.Entity || follows
	}
	keepsEnds := keepsEnd(archived.Start, live.Start, live.StartDue) && keepsEnd(archived.End, live.End, live.EndDue)
	if archived.Key == live.Key && keepsEnds {
		return Edited
	}
	return Stranger
}

// CompareBetween is Judge.Compare for a caller that has found the archived relationship's ends in the source, under
// these ids. Unless the live one was read with its properties, it cannot be Unchanged.
func CompareBetween(archived Archived, store format.Store, live *neo4jdb.Relationship, ends [2]int64) Verdict {
	keepsEnds := ends == [2]int64{live.Start.ID, live.End.ID}
	keepsKey := archived.Key == format.RelationshipKey(live.Type, live.Start.ID, live.End.ID)
	if !archived.canHold(format.SourceID{Store: store, ID: live.ID}) || !keepsEnds || !keepsKey {
		return Stranger
	}
	if content, _ := live.Content(); content == archived.Content {
		return Unchanged
	}
	return Edited
}
