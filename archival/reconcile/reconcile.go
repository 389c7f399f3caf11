// Package reconcile makes the archive and the source agree before a run writes to either.
//
// It refuses a database that is not the archive's source as the archive last left it (guards.go). It settles what a
// killed purge or restore has left open (this file, restore.go). And once the user has confirmed that the source went
// back to a backup, it brings the archive in line with that (rewind.go). If it is the archive that went back, it
// records what the source has lost since (gap.go).
package reconcile

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/marker"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/archival/purge"
	"github.com/coldgraph/coldgraph/archival/rules"
	"github.com/coldgraph/coldgraph/archival/runs"
)

// A Reconciler has a source, its archive, and what the user has confirmed about them.
type Reconciler struct {
	Source  *neo4jdb.Database
	Archive archival.Archive
	Rules   rules.Rules
	// NewStore confirms that the store with this id is the same graph, rebuilt.
	NewStore string
	// Rewound confirms that this is the source, though its marker is not the archive's.
	Rewound bool
	// RestoredBackup names the backup from which the archive has just come back. The marker may then be ahead.
	RestoredBackup string
	// ReadOnly says that the run must not write to the source.
	ReadOnly bool
}

// Run is what a run calls first, once it has the lease. It returns an *archival.Refusal if a guard objects. Afterwards
// no batch is open, and the archive belongs to this source.
func (r Reconciler) Run(ctx context.Context, session *runs.Session) error {
	var control runs.Control
	session.Read(func(c *runs.Control) { control = *c })
	store, err := r.checkStore(ctx, &control)
	if err != nil {
		return err
	}
	if !store.Passes {
		return store.Refusal()
	}
	found, err := r.checkMarker(ctx, &control)
	if err != nil {
		return err
	}
	if !found.Passes {
		return found.Refusal()
	}

	if err := r.Archive.Refresh(ctx); err != nil {
		return err
	}
	session.SaveSoon(func(c *runs.Control) {
		c.Term = max(c.Term, found.marker.Term+1) // The archive may have gone back to a backup.
		if r.RestoredBackup == "" {
			c.Recovery = nil // This run settles what a restore from a backup could not.
		}
		if found.differs {
			c.Pending = nil // This marker cannot tell its outcome.
		}
	})
	if err := purge.SettleOpenBatch(ctx, r.protocol(session), r.Rules); err != nil {
		return err
	}
	if err := r.FinishRestore(ctx, session); err != nil {
		return err
	}
	session.SaveSoon(func(c *runs.Control) { r.adoptStore(c, store.isNew) })
	if found.differs {
		return r.acceptMarker(ctx, session, found)
	}
	return nil
}

func (r Reconciler) protocol(session *runs.Session) marker.Protocol {
	return marker.Protocol{Session: session, Source: r.Source, ReadOnly: r.ReadOnly}
}

// adoptStore makes the control record that of the source's store.
func (r Reconciler) adoptStore(c *runs.Control, isNew bool) {
	if c.Store != r.Source.StoreID {
		for _, run := range slices.Compact(slices.Sorted(maps.Values(c.Detached))) {
			slog.Warn("a node lacks relationships that a purge of the earlier store took; "+
				"`coldgraph restore --run` brings them back", "run", run)
		}
		c.Detached = nil // Its ids mean nothing here.
	} else if c.Archiving != nil && c.Archiving.PartlyDeleted != nil {
		// A record of format 1 names such a node only here.
		c.NoteDetached(*c.Archiving.PartlyDeleted, c.Archiving.Report.Run)
	}
	c.Store = r.Source.StoreID
	c.OtherStores = c.OtherStores || isNew
}
