package runs

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// CheckSource returns a *archival.Refusal if the database is not the archive's source as the archive last left it. It writes
// nothing.
func (j Job) CheckSource(ctx context.Context) error {
	store, marker, err := j.judgeSource(ctx)
	return cmp.Or(err, firstRefusal(store, marker))
}

// judgeSource gives the verdicts on store and marker without the lease, and so perhaps beside a purge.
func (j Job) judgeSource(ctx context.Context) (store, marker Verdict, err error) {
	var before, after Control
	if _, err := j.Archive.Load(ctx, controlID, &before); err != nil {
		return store, marker, err
	}
	if store, _, err = j.judgeStore(ctx, &before); err != nil {
		return store, marker, err
	}
	check, err := j.judgeMarker(ctx, &before)
	if err != nil || check.Passes {
		return store, check.Verdict, err
	}
	_, err = j.Archive.Load(ctx, controlID, &after)
	if after.Marker != before.Marker || (after.Pending != nil && after.Pending.Token == check.found.Token) {
		return store, Verdict{GuardMarker, true, "another process is purging or restoring"}, err
	}
	return store, check.Verdict, err
}

// claim makes the archive the source's, or returns a *archival.Refusal, and settles what a killed purge or restore left open.
func (j Job) claim(ctx context.Context, lease *Lease) error {
	var control Control
	lease.Read(func(c *Control) { control = *c })
	store, foreign, err := j.judgeStore(ctx, &control)
	if err = cmp.Or(err, store.Refusal()); err != nil {
		return err
	}
	marker, err := j.judgeMarker(ctx, &control)
	if err = cmp.Or(err, marker.Refusal()); err != nil {
		return err
	}
	if err := j.Archive.Refresh(ctx); err != nil {
		return err
	}
	lease.Note(func(c *Control) {
		c.Epoch = max(c.Epoch, marker.found.Term+1) // the archive may have gone back to a backup
		if marker.differs {
			c.Pending = nil // this marker cannot tell its outcome
		}
	})
	if err := j.settleRun(ctx, lease); err != nil {
		return err
	}
	if err := j.SettleRestore(ctx, lease); err != nil {
		return err
	}
	lease.Note(func(c *Control) {
		if c.Store != j.Source.StoreID {
			for _, run := range slices.Compact(slices.Sorted(maps.Values(c.Detached))) {
				slog.Warn("a node lacks relationships that a purge of the earlier store took; `coldgraph restore --run` brings them back", "run", run)
			}
			c.Detached = nil // its ids mean nothing here
		} else if c.Run != nil && c.Run.Stripping != nil {
			c.detach(*c.Run.Stripping, c.Run.Report.Run) // format 1 has only Stripping
		}
		c.Store, c.OtherStores = j.Source.StoreID, c.OtherStores || foreign
	})
	if marker.differs {
		return j.acceptMarker(ctx, lease, marker)
	}
	return nil
}

// ClaimForRestore is what a restore calls first, once it has the lease. It also finishes what a purge has left half done,
// since a hidden node that went back later would be there twice.
func (j Job) ClaimForRestore(ctx context.Context, lease *Lease) error {
	j.Delete = true
	if err := j.claim(ctx, lease); err != nil {
		return err
	}
	return j.finishPurge(ctx, lease)
}

// settleRun settles a batch of a purge whose outcome no process has seen.
func (j Job) settleRun(ctx context.Context, lease *Lease) (err error) {
	var state runState
	var marked bool
	lease.Read(func(c *Control) {
		if c.Run != nil {
			state = *c.Run
			marked = c.Pending != nil && c.Pending.Run == state.Report.Run
		}
	})
	if state.Open == nil {
		return nil
	}
	var committed bool
	var skipped neo4jdb.Skipped
	if marked {
		committed, skipped, err = j.Committed(ctx, lease)
	} else {
		committed, skipped, err = j.unmarkedOutcome(ctx, lease, state.Open, state.position())
	}
	if err != nil {
		return err
	}
	if err := j.settle(ctx, lease, committed, skipped); err != nil {
		return err
	}
	return j.Archive.Refresh(ctx)
}

// sameStore reports whether the ids in the control record are those of the source.
func (j Job) sameStore(lease *Lease) (same bool) {
	lease.Read(func(c *Control) { same = c.Store == j.Source.StoreID })
	return same
}
