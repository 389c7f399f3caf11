package reconcile

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/guard"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// Check returns an *archival.Refusal if the database is not the archive's source as the archive last left it. It writes
// nothing, and needs no lease.
func (r Reconciler) Check(ctx context.Context) error {
	store, marker, err := r.Guards(ctx)
	if err != nil {
		return err
	}
	return guard.FirstRefusal(store, marker)
}

// Guards gives the results on which Check decides.
func (r Reconciler) Guards(ctx context.Context) (store, marker guard.Result, err error) {
	before, err := runs.LoadControl(ctx, r.Archive)
	if err != nil {
		return store, marker, err
	}
	checkedStore, err := r.checkStore(ctx, before)
	if err != nil {
		return store, marker, err
	}
	found, err := r.checkMarker(ctx, before)
	if err != nil || found.Passes {
		return checkedStore.Result, found.Result, err
	}
	// Without the lease, another process may have moved the marker between the two reads.
	after, err := runs.LoadControl(ctx, r.Archive)
	if err != nil {
		return store, marker, err
	}
	if after.Marker != before.Marker || isPending(after, found.marker) {
		return checkedStore.Result, guard.Pass(guard.Marker, "another process is purging or restoring"), nil
	}
	return checkedStore.Result, found.Result, nil
}

func isPending(control *runs.Control, marker format.Marker) bool {
	return control.Pending != nil && control.Pending.Token == marker.Token
}

// A storeCheck says whether the archive was filled from the source's store.
type storeCheck struct {
	guard.Result
	isNew bool // the archive holds entities of another store
}

func (r Reconciler) checkStore(ctx context.Context, control *runs.Control) (storeCheck, error) {
	id := r.Source.StoreID
	if control.Store == id {
		return storeCheck{Result: guard.Pass(guard.Store, "the archive belongs to this source")}, nil
	}
	sample, filled, err := r.Archive.AnyHeader(ctx)
	if err != nil {
		return storeCheck{}, err
	}
	// Without its control record, an archive is known by its documents. One that was only imported has no store yet.
	unclaimed := control.Store == "" && (control.OtherStores || sample.Source.Store == format.StoreOf(id))
	switch {
	case !filled && control.Archiving == nil:
		return storeCheck{Result: guard.Pass(guard.Store, "the archive is empty")}, nil
	case unclaimed:
		return storeCheck{Result: guard.Pass(guard.Store, "the archive belongs to no other source")}, nil
	case r.NewStore == id:
		return storeCheck{Result: guard.Pass(guard.Store, "the new store is confirmed"), isNew: true}, nil
	}
	cause := fmt.Sprintf("the archive %q holds another Neo4j store than this one", r.Archive.Names())
	hint := fmt.Sprintf("if this is the same graph, rebuilt, pass --new-store %s to `archive` or `restore`, "+
		"and otherwise choose another elasticsearch.prefix", id)
	return storeCheck{Result: guard.Refuse(guard.Store, cause, hint), isNew: true}, nil
}

// A markerCheck says how the source's marker stands to the archive's.
type markerCheck struct {
	guard.Result
	marker  format.Marker // the source's
	differs bool          // the source is not where the archive left it
	ahead   bool          // it is further
}

func (r Reconciler) checkMarker(ctx context.Context, control *runs.Control) (markerCheck, error) {
	node, err := r.Source.Marker(ctx, r.Archive.Names())
	if err != nil {
		return markerCheck{}, err
	}
	found := node.Marker
	check := markerCheck{marker: found}
	check.differs = found.Token != control.Marker.Token && !isPending(control, found)
	if r.Rewound && !check.differs && found.Token == "" {
		// Format 1 purged without a marker, so only the user can tell that the source has gone back.
		receipts, err := r.Archive.CountReceipts(ctx, 0, control.LastRun)
		if err != nil {
			return markerCheck{}, err
		}
		check.differs = receipts > 0
	}
	check.ahead = check.differs && found.Compare(control.Marker) > 0
	switch {
	case !check.differs && found.Token == "":
		check.Result = guard.Pass(guard.Marker, "nothing was purged or restored with a marker yet")
	case !check.differs:
		check.Result = guard.Pass(guard.Marker, "the source is as the last purge or restore left it")
	case r.Rewound || r.NewStore == r.Source.StoreID:
		check.Result = guard.Pass(guard.Marker, "it is confirmed that this is the source")
	case r.closesGap(check):
		check.Result = guard.Pass(guard.Marker, "the archive has come back from a backup")
	case check.ahead && control.Recovery != nil:
		cause := "the source was purged after the backup " + control.Recovery.Backup + ", and that is not settled yet"
		check.Result = guard.Refuse(guard.Marker, cause, "run `coldgraph backup restore` again")
	default:
		check.Result = refuseMarker(found, control.Marker, r.Archive.Names())
	}
	return check, nil
}

func refuseMarker(found, expected format.Marker, archive format.Names) guard.Result {
	var cause string
	hint := "if this is the archive's source, pass --rewound, " +
		"and otherwise correct neo4j.url or choose another elasticsearch.prefix"
	switch {
	case found.Token == "":
		cause = fmt.Sprintf("this database has no _Coldgraph node, which run %s left in the source: "+
			"either it is a backup or a staging copy from before, or someone has deleted nodes without relationships",
			expected.Run)
	case found.Compare(expected) > 0:
		cause = fmt.Sprintf("this database's _Coldgraph node names the batch %s, which the archive %q does not know: "+
			"either the archive went back to a backup or was deleted, "+
			"or another cluster has an archive with this prefix", found, archive)
		hint = "bring back the newest archive, as `coldgraph backup restore` does, " +
			"or pass --rewound to go on with this one"
	default:
		cause = fmt.Sprintf("this database's _Coldgraph node is not the one that the batch %s wrote, and names %s: "+
			"either the source went back to a backup, or this is a staging copy of it", expected, found)
	}
	return guard.Refuse(guard.Marker, cause, hint)
}
