package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/legalhold"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Reapply gives an archive that has come back from an older backup the holds of the newest, and repeats the erasures
// that it lacks. It does not repeat an expiry, so that an older backup can undo a mistaken one. It may be called again
// after any failure. FinishEarlier then clears away the copies.
func (j Job) Reapply(ctx context.Context, session *runs.Session, newest archival.State) error {
	j.Meter = session.Meter
	if err := j.finishChange(ctx, session); err != nil {
		return err
	}
	holds, err := legalhold.Load(ctx, newest)
	if err != nil {
		return err
	}
	erasures, err := archival.All[Record](ctx, newest, string(Erasure))
	if err != nil {
		return err
	}
	var isUpgraded bool
	session.Read(func(c *runs.Control) { isUpgraded = c.Upgrade.Done })
	if !isUpgraded && (len(erasures) > 0 || slices.ContainsFunc(holds.InForce(), legalhold.Hold.HasSubjects)) {
		return usererror.New("it is of format 1, to which the later erasures and holds cannot be applied",
			"delete the archive's indices, and restore a backup from after the upgrade")
	}

	if err := legalhold.Replace(ctx, j.Archive, holds); err != nil {
		return err
	}
	slices.SortFunc(erasures, func(a, b Record) int { return cmp.Compare(a.ID, b.ID) })
	// The holds in force now came after these erasures, or did not cover them.
	uncovered := covers{holdsEver: len(holds)}
	for _, erasure := range erasures {
		if err := j.eraseAgain(ctx, session, newest, erasure, uncovered); err != nil {
			return usererror.Wrap("repeat the erasure "+erasure.ID.String(), err)
		}
	}
	return nil
}

// eraseAgain does nothing if the archive has the erasure's record.
func (j Job) eraseAgain(
	ctx context.Context, session *runs.Session, newest archival.State, erasure Record, held covers,
) error {
	if known, err := FindRecord(ctx, j.Archive, erasure.ID); err != nil || known != nil {
		return err
	}
	var erased erasedNodes
	if _, err := newest.Load(ctx, erasedNodesID(erasure.ID), &erased); err != nil {
		return err
	}
	if err := j.addExpiredNodes(ctx, &erased, erasure.Selection); err != nil {
		return err
	}
	planned, _, err := j.planErasureOf(ctx, erasure, erased, held)
	if err != nil {
		return err
	}

	// The record keeps the counts that it had, and is finished once these indices are cleared too.
	found := planned.Record.Extent
	planned.Record = erasure
	if found.Documents == 0 {
		return planned.save(ctx, j.Archive)
	}
	planned.Record.Indices = found.Indices
	planned.Record.Finished = time.Time{}
	if err := j.begin(ctx, session, planned); err != nil {
		return err
	}
	return j.finishChange(ctx, session)
}

// addExpiredNodes adds the nodes of a subject that its erasure did not find, because they had expired. The paths may
// also lead to newer ones, which had passed to someone else by then.
func (j Job) addExpiredNodes(ctx context.Context, erased *erasedNodes, selection subject.Selection) error {
	if erased.ExpiredBefore.IsZero() {
		return nil
	}
	reached, err := subject.Reach(ctx, j.Archive, selection)
	if err != nil {
		return err
	}
	histories, err := subject.ReadHeaders(ctx, j.Archive, reached)
	for node, versions := range histories {
		if due := format.NewestDue(versions); due.IsZero() || due.TimeIn(j.Zone).Before(erased.ExpiredBefore) {
			erased.Nodes = append(erased.Nodes, node)
		}
	}
	slices.SortFunc(erased.Nodes, format.Entity.Compare)
	erased.Nodes = slices.Compact(erased.Nodes)
	return err
}
