package neo4jdb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival/format"
)

// markerLabel is the label of the marker nodes, of which the source has one for each archive. All of coldgraph's other
// labels begin with it.
const markerLabel = "_Coldgraph"

// mergeMarker binds the marker node of $archive to n, and creates it if there is none.
const mergeMarker = "MERGE (n:" + markerLabel + " {archive: $archive})"

// IsOwnLabel reports whether a label is one of coldgraph's, which no rule sees.
func IsOwnLabel(label string) bool { return strings.HasPrefix(label, markerLabel) }

// ErrMarkerMoved says that the source's marker is not the one that a transaction meant to replace.
var ErrMarkerMoved = errors.New("the source's marker was changed during the run")

// Skipped lists the ids that a transaction left alone, of all that it was allowed to delete.
type Skipped struct{ Nodes, Relationships []int64 }

// A MarkerNode is what the last committed transaction of a purge or a restore left in the source.
type MarkerNode struct {
	format.Marker
	Skipped Skipped
}

// Marker returns the source's marker for an archive. It is zero if there is none.
func (db *Database) Marker(ctx context.Context, archive format.Names) (MarkerNode, error) {
	const cypher = "MATCH (n:" + markerLabel + ` {archive: $archive})
		RETURN id(n), n.run, n.batch, n.token, n.term, n.skippedNodes, n.skippedRelationships
		ORDER BY n.term DESC LIMIT 1`
	var found MarkerNode
	readRow := func(row []any) error {
		db.markerNodeID.Store(as[int64](row[0]))
		run, _ := format.ParseRunID(as[string](row[1])) // A marker without a run counts as earlier than any other.
		found.Marker = format.Marker{
			Run:   run,
			Batch: as[int64](row[2]),
			Token: as[string](row[3]),
			Term:  as[int64](row[4]),
		}
		found.Skipped = Skipped{Nodes: asList[int64](row[5]), Relationships: asList[int64](row[6])}
		return nil
	}
	err := Retry(ctx, func() error {
		// This only reads, but a follower in a cluster could give an earlier marker.
		return db.write(ctx, cypher, parameters{"archive": string(archive)}, readRow)
	})
	if err != nil {
		return MarkerNode{}, fmt.Errorf("read the source's marker: %w", err)
	}
	return found, nil
}

// Fence raises the marker's term, so that no transaction of an earlier term can commit. It waits for one that is
// committing.
func (db *Database) Fence(ctx context.Context, archive format.Names, term int64) error {
	const cypher = mergeMarker + " " + lockNode + " WITH n WHERE coalesce(n.term, 0) < $term SET n.term = $term"
	return Retry(ctx, func() error {
		return db.write(ctx, cypher, parameters{"archive": string(archive), "term": term}, nil)
	})
}

// Mark replaces the marker. It fails with ErrMarkerMoved unless that is still previous, and of no later term than next.
func (w Writer) Mark(ctx context.Context, archive format.Names, previous, next format.Marker, skipped Skipped) error {
	values := parameters{
		"archive":  string(archive),
		"id":       w.db.markerNodeID.Load(),
		"previous": previous.Token,
		"next": parameters{
			"run":                  next.Run.String(),
			"batch":                next.Batch,
			"token":                next.Token,
			"term":                 next.Term,
			"skippedNodes":         skipped.Nodes,
			"skippedRelationships": skipped.Relationships,
		},
	}
	// The marker is looked for where it was last seen, and only then by its label. SKIP 0 makes the planner use the id.
	const matchByID = "MATCH (n) WHERE id(n) = $id WITH n SKIP 0 WHERE n:" + markerLabel + " AND n.archive = $archive"
	for _, find := range []string{matchByID, mergeMarker} {
		replaced, err := w.replaceMarker(ctx, find, values)
		if err != nil || replaced {
			return err
		}
	}
	return ErrMarkerMoved
}

// replaceMarker locks the node that find binds to n, and writes $next to it if it is still the expected marker.
func (w Writer) replaceMarker(ctx context.Context, find string, values parameters) (replaced bool, err error) {
	const isExpected = "coalesce(n.token, '') = $previous AND coalesce(n.term, 0) <= $next.term"
	cypher := find + " " + lockNode + " WITH n WHERE " + isExpected + " SET n += $next RETURN id(n)"
	err = w.run(ctx, cypher, values, func(row []any) error {
		w.db.markerNodeID.Store(as[int64](row[0]))
		replaced = true
		return nil
	})
	return replaced, err
}
