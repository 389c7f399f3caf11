package neo4jdb

import (
	"context"
	"maps"
	"slices"
)

// The driver and the server both pay far more for a record than for a row within one, so rows travel in packs: each
// record is a list of rows. The server holds a whole pack in memory, which is why those with properties are small.
const (
	packSize               = 64
	packSizeWithProperties = 16
)

// An idSet is the ids that a packQuery reads.
type idSet interface {
	// unwindPacks returns the clause that cuts the ids into lists called pack, and the parameters of that clause.
	unwindPacks(size int) (string, parameters)
}

// An idRange is the ids from from up to, but not including, to.
type idRange struct{ from, to int64 }

func (ids idRange) unwindPacks(size int) (string, parameters) {
	const clause = "UNWIND range($from, $to - 1, $pack) AS at " +
		"WITH range(at, CASE WHEN at + $pack < $to THEN at + $pack ELSE $to END - 1) AS pack"
	return clause, parameters{"from": ids.from, "to": ids.to, "pack": size}
}

type idList []int64

func (ids idList) unwindPacks(size int) (string, parameters) {
	packs := slices.Collect(slices.Chunk([]int64(ids), size))
	return "UNWIND $packs AS pack", parameters{"packs": packs}
}

// The match of a packQuery begins with one of these.
const (
	matchNodesInPack         = "MATCH (n) WHERE id(n) IN pack"
	matchRelationshipsInPack = "MATCH (a)-[r]->(b) WHERE id(r) IN pack"
)

// A packQuery reads entities by their ids, and gives a row for each match.
type packQuery struct {
	ids            idSet
	match          string
	columns        string
	values         parameters // for match and columns
	withProperties bool       // whether the columns hold all properties
}

// readByID runs a packQuery, and passes each row to visit.
func (db *Database) readByID(ctx context.Context, run runner, query packQuery, visit rowVisitor) error {
	size := packSize
	switch {
	case db.packingOff.Load():
		size = 1
	case query.withProperties:
		size = packSizeWithProperties
	}
	unwind, values := query.ids.unwindPacks(size)
	maps.Copy(values, query.values)
	cypher := unwind +
		" CALL { WITH pack " + query.match + " RETURN collect([" + query.columns + "]) AS rows }" +
		" WITH rows WHERE rows <> [] RETURN rows"
	packed := size > 1
	return db.readPacks(ctx, run, cypher, values, packed, visit)
}

// readPacks visits the rows of a statement whose records are lists of rows. packed says that a list may hold more than
// one. If the server then has no memory for it, readPacks turns packing off for good, and fails as Contended so that
// the caller tries again.
func (db *Database) readPacks(
	ctx context.Context, run runner, cypher string, values parameters, packed bool, visit rowVisitor,
) error {
	visitFailed := false
	err := run(ctx, cypher, values, func(record []any) error {
		for _, row := range as[[]any](record[0]) {
			if err := visit(as[[]any](row)); err != nil {
				visitFailed = true
				return err
			}
		}
		return nil
	})
	if packed && !visitFailed && Failed(err, TooBig) {
		db.packingOff.Store(true)
		return Contention(err.Error())
	}
	return err
}
