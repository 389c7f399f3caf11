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

func (q relationshipQuery) of(ids idSet) packQuery {
	return packQuery{
		ids:            ids,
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
		return db.readByID(ctx, run, query.of(idList(window.relationships)), visit)
	}
	found := startingAt{nodes: window.nodeIDs(), filter: query.filter}
	query.filter = ""
	return db.readByID(ctx, run, query.of(found), visit)
}

// startingAt is the ids of the relationships that start at some nodes, and pass a filter.
type startingAt struct {
	nodes  idRange
	filter string
}

// unwindPacks collects the ids and cuts them anew, since a pack of nodes has any number of relationships. It must not
// collect the relationships themselves: one that is deleted before its pack is read would come without its properties.
func (s startingAt) unwindPacks(size int) (string, parameters) {
	nodePacks, values := s.nodes.unwindPacks(startNodesPerPack)
	values["idsPerPack"] = size
	clause := nodePacks +
		" CALL { WITH pack MATCH (a)-[r]->(b) WHERE id(a) IN pack" + s.filter + " RETURN collect(id(r)) AS found }" +
		" UNWIND range(0, size(found) - 1, $idsPerPack) AS at WITH found[at..at + $idsPerPack] AS pack"
	return clause, values
}
