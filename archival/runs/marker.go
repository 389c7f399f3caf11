package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// Every transaction that a receipt or a restored version depends on goes through three moves. Announce saves its marker
// in the archive as pending. Mark writes that marker to the source, within the transaction. Conclude records whether it
// was committed, which Committed reads from the source if the commit was not confirmed.

// ErrUnsettled says that a transaction cannot begin, because the outcome of the one before is not known.
var ErrUnsettled = errors.New("the outcome of a batch is not known; run the same command to settle it")

// Announce saves a new pending marker, together with what open adds to the control record.
func (l *Lease) Announce(run format.RunID, batch int64, open func(*Control)) error {
	var unsettled error
	err := l.Commit(func(c *Control) {
		if c.Pending != nil {
			unsettled = ErrUnsettled
			return
		}
		c.Pending = &format.Marker{Run: run, Batch: batch, Token: rand.Text(), Term: c.Epoch}
		open(c)
	})
	return cmp.Or(err, unsettled)
}

// Mark writes the pending marker. It returns a *archival.Refusal if the source's marker is no longer the archive's.
func (l *Lease) Mark(ctx context.Context, w neo4jdb.Writer, skipped neo4jdb.Skipped) error {
	var previous, next format.Marker
	l.Read(func(c *Control) { previous, next = c.Marker, *c.Pending })
	err := w.Mark(ctx, l.archive.Names(), previous, next, skipped)
	if errors.Is(err, neo4jdb.ErrMarkerMoved) {
		return cmp.Or(l.Check(), error(markerMoved))
	}
	return err
}

var markerMoved = &archival.Refusal{Guard: GuardMarker, Reason: "the source's _Coldgraph node was changed or removed during the run; " +
	"run the same command, which says what that may mean"}

// Conclude ends the pending transaction, if there is one.
func (c *Control) Conclude(committed bool) {
	if committed && c.Pending != nil {
		c.Marker = *c.Pending
	}
	c.Pending = nil
}

// Committed waits for the pending transaction to end, and reads from the marker whether it was committed.
func (j Job) Committed(ctx context.Context, lease *Lease) (committed bool, skipped neo4jdb.Skipped, err error) {
	var previous, pending format.Marker
	var epoch int64
	lease.Read(func(c *Control) { previous, pending, epoch = c.Marker, *c.Pending, c.Epoch })
	wait := &holdUp{meter: j.Meter}
	defer wait.over()
	if err := j.Source.Await(ctx, pending.String(), wait.forEarlierCommit); err != nil {
		return false, skipped, err
	}
	// The process that announced it may only be paused. A run that merely copies writes nothing, and relies on the lease.
	if j.Delete && pending.Term < epoch {
		if err := j.Source.Fence(ctx, j.Archive.Names(), epoch); err != nil {
			return false, skipped, err
		}
	}
	found, err := j.Source.Marker(ctx, j.Archive.Names())
	if err == nil && found.Token != pending.Token && found.Token != previous.Token {
		err = markerMoved
	}
	return found.Token == pending.Token, found.Skipped, err
}

// A markerCheck says how the source's marker stands to the archive's.
type markerCheck struct {
	Verdict
	found format.Marker
	// differs says that the source is not where the archive left it, and ahead that it is further.
	differs, ahead bool
}

func (j Job) judgeMarker(ctx context.Context, control *Control) (markerCheck, error) {
	node, err := j.Source.Marker(ctx, j.Archive.Names())
	if err != nil {
		return markerCheck{}, err
	}
	found, expected := node.Marker, control.Marker
	check := markerCheck{Verdict: Verdict{Guard: GuardMarker, Passes: true}, found: found}
	check.differs = found.Token != expected.Token && (control.Pending == nil || found.Token != control.Pending.Token)
	check.ahead = check.differs && found.Compare(expected) > 0
	switch {
	case !check.differs && found.Token == "":
		check.Reason = "nothing was purged or restored with a marker yet"
	case !check.differs:
		check.Reason = "the source is as the last purge or restore left it"
	case j.Rewound || j.NewStore == j.Source.StoreID:
		check.Reason = "it is confirmed that this is the source"
	default:
		check.Passes = false
		check.Reason = explainMarker(found, expected, j.Archive.Names())
	}
	return check, nil
}

func explainMarker(found, expected format.Marker, archive format.Names) string {
	const choice = "; if this is the archive's source, pass --rewound, and otherwise correct neo4j.url or choose another elasticsearch.prefix"
	switch {
	case found.Token == "":
		return fmt.Sprintf("this database has no _Coldgraph node, which run %s left in the source: either it is a backup or a "+
			"staging copy from before, or someone has deleted nodes without relationships", expected.Run) + choice
	case found.Compare(expected) > 0:
		return fmt.Sprintf("this database's _Coldgraph node names the batch %s, which the archive %q does not know: either the "+
			"archive went back to a backup or was deleted, or another cluster has an archive with this prefix; bring back the "+
			"newest archive or, to go on with this one, pass --rewound", found, archive)
	}
	return fmt.Sprintf("this database's _Coldgraph node is not the one that the batch %s wrote, and names %s: either the source "+
		"went back to a backup, or this is a staging copy of it", expected, found) + choice
}
