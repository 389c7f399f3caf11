package neo4jdb

import (
	"context"
	"maps"
)

// startNodesPerPack is how many nodes are expanded at once.
const startNodesPerPack = 256

// A relationshipQuery gives a row for each relationship that passes its filter.
type relationshipQuery struct {
	filter         string // the clauses that follow the MATCH, if any
	columns        string
	values         parameters // for filter and columns
	withProperties bool       // whether the columns hold all properties
}

func (q relationshipQuery) byID(ids []int64) packQuery {
	return packQuery{
		ids:            idList(ids),
		match:          matchRelationshipsInPack + q.filter,
		columns:        q.columns,
		values:         q.values,
		withProperties: q.withProperties,
	}
}

// readRelationshipsIn runs a query on the relationships of a window, and passes each row to visit.
func (db *Database) readRelationshipsIn(
	ctx context.Context, run runner, window Window, query relationshipQuery, visit rowVisitor,
) error {
	if window.Size == 0 {
		return nil
	}
	if window.isPartOfNode() {
		// An id may have been freed since it was listed, and taken by a relationship of another node. A test of id(a)
		// would make the planner begin at that node, and walk all of its relationships for each pack.
		query.filter = " AND id(startNode(r)) = $start" + query.filter
		values := parameters{"start": window.From.Node}
		maps.Copy(values, query.values)
		query.values = values
		return db.readByID(ctx, run, query.byID(window.relationships), visit)
	}
	size := db.packSizeFor(query.withProperties)
	unwind, values := window.nodeIDs().unwindPacks(startNodesPerPack)
	maps.Copy(values, query.values)
	values["rowsPerPack"] = size
	// A pack of nodes has any number of relationships, so those are first collected as references, and then cut anew.
	cypher := unwind +
		" CALL { WITH pack MATCH (a)-[r]->(b) WHERE id(a) IN pack" + query.filter + " RETURN collect(r) AS found }" +
		" UNWIND range(0, size(found) - 1, $rowsPerPack) AS at" +
		" CALL { WITH found, at UNWIND found[at..at + $rowsPerPack] AS r" + withEnds +
		" RETURN collect([" + query.columns + "]) AS rows } RETURN rows"
	packed := size > 1
	return db.readPacks(ctx, run, cypher, values, packed, visit)
}
