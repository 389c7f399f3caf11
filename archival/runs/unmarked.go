package runs

import (
	"context"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// No marker can tell the outcome of a batch that format 1 left open, or that was open when the source went back to a
// backup. Each of its entities is then taken for what the source shows. An edited one counts as deleted, and as not
// restored, so that a doubt ends in a duplicate and never in a loss.

// unmarkedOutcome is Committed for such a batch of a purge.
func (j Job) unmarkedOutcome(ctx context.Context, lease *Lease, open *openBatch, position format.Marker) (bool, neo4jdb.Skipped, error) {
	filed, err := j.Archive.Receipt(ctx, position.Run, position.Batch)
	deleted := map[element]bool{}
	switch {
	case err != nil:
	case filed != nil:
		for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
			for _, ref := range filed.Refs(kind) {
				deleted[element{kind == format.KindRelationship, ref.ID}] = true
			}
		}
	case j.sameStore(lease): // another store cannot say
		if err = j.Source.Await(ctx, position.String(), nil); err == nil {
			deleted, err = j.findMissing(ctx, open)
		}
	}
	return len(deleted) > 0, open.skipped(deleted), err
}

// findMissing returns what a batch lists, and the source does not have as it was.
func (j Job) findMissing(ctx context.Context, open *openBatch) (map[element]bool, error) {
	locator, err := j.newLocator(ctx)
	if err != nil {
		return nil, err
	}
	missing, missingNodes := map[element]bool{}, map[format.Entity]bool{}
	for _, kind := range []format.Kind{format.KindDueNode, format.KindRelationship} {
		var refs []format.Ref
		for _, lot := range open.Lots {
			if lot.Shelf.Kind == kind {
				refs = append(refs, lot.Refs...)
			}
		}
		versions, err := j.intactVersions(ctx, kind, refs)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			missing[element{kind == format.KindRelationship, ref.ID}] = true
		}
		sightings, err := locator.lookFor(ctx, versions)
		if err != nil {
			return nil, err
		}
		for i, version := range versions {
			if sightings[i] == unchanged && !missingNodes[version.Start.Entity] && !missingNodes[version.End.Entity] {
				delete(missing, element{kind == format.KindRelationship, version.Source.ID})
			} else if kind != format.KindRelationship {
				missingNodes[version.Entity] = true
			}
		}
	}
	return missing, nil
}

// recordLanded records those entities of a restore's batch that the source has at their new ids.
func (j Job) recordLanded(ctx context.Context, run format.RunID, d *Delivery) error {
	locator, err := j.newLocator(ctx)
	if err != nil {
		return err
	}
	versions, err := j.versionsOf(ctx, d)
	if err != nil {
		return err
	}
	moved := slices.Clone(versions)
	for i := range moved {
		d.move(i, &moved[i].Header, locator.store)
	}
	sightings, err := locator.lookFor(ctx, moved)
	if err != nil {
		return err
	}
	for i, seen := range sightings {
		if seen != unchanged {
			versions[i] = archival.Version{}
		}
	}
	if err := j.Record(ctx, run, d, versions); err != nil {
		return err
	}
	return j.Archive.Refresh(ctx) // the next batch may be their relationships
}
