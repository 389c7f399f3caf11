package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// apply makes changes, all of one kind. Each step looks only for what is still to do, so all can be repeated.
func (u *upgrader) apply(ctx context.Context, changes []change) error {
	kind, moves := changes[0].Kind, movesOf(changes)
	// The copies come first, while their originals have the names by which the moves know them.
	if err := u.copyVersions(ctx, kind, moves); err != nil {
		return err
	}
	if err := u.renameVersions(ctx, kind, moves); err != nil {
		return err
	}
	if err := u.relistVersions(ctx, kind, moves); err != nil {
		return err
	}
	if err := u.archive.Refresh(ctx); err != nil {
		return err
	}

	stays := map[format.Entity][]stay{}
	for _, c := range changes {
		maps.Copy(stays, c.Stays)
	}
	if len(stays) == 0 {
		return nil
	}
	if err := u.redirectEnds(ctx, stays); err != nil {
		return err
	}
	return u.archive.Refresh(ctx)
}

func (u *upgrader) copyVersions(ctx context.Context, kind format.Kind, moves []move) error {
	copies := map[format.Ref][]move{}
	for _, m := range moves {
		if m.IsCopy {
			copies[m.From] = append(copies[m.From], m)
		}
	}
	originals := slices.Collect(maps.Keys(copies))
	return u.archive.EachIntactVersion(ctx, kind, originals, func(page []archival.Version) error {
		var writes []*archival.Write
		for _, original := range page {
			for _, m := range copies[original.Ref()] {
				document := original.Document
				document.Ending = format.Ending{}
				m.applyTo(&document.Header)
				writes = append(writes, &archival.Write{Index: original.Index, Document: &document})
			}
		}
		if err := u.archive.Create(ctx, writes); err != nil {
			return err
		}
		return archival.FirstRejection(writes)
	})
}

func (u *upgrader) renameVersions(ctx context.Context, kind format.Kind, moves []move) error {
	renames := map[format.Ref]move{}
	for _, m := range moves {
		if !m.IsCopy {
			renames[m.From] = m
		}
	}
	oldNames := slices.Collect(maps.Keys(renames))
	return u.archive.RewriteVersions(ctx, kind, oldNames, func(page []archival.Version) error {
		for i := range page {
			if m, isRenamed := renames[page[i].Ref()]; isRenamed {
				m.applyTo(&page[i].Header)
			}
		}
		return nil
	})
}

// relistVersions lets the receipts name the versions as they are now.
func (u *upgrader) relistVersions(ctx context.Context, kind format.Kind, moves []move) error {
	renames := map[format.Marker]map[format.Ref]format.Ref{}
	for _, m := range moves {
		for _, batch := range m.Receipts {
			if renames[batch] == nil {
				renames[batch] = map[format.Ref]format.Ref{}
			}
			renames[batch][m.From] = m.To
		}
	}
	for _, batch := range slices.SortedFunc(maps.Keys(renames), format.Marker.Compare) {
		receipt, err := u.archive.Receipt(ctx, batch.Run, batch.Batch)
		if err != nil {
			return err
		}
		if receipt == nil {
			continue // Someone has just deleted it, which verification reports.
		}
		listed := receipt.Refs(kind)
		for i, ref := range listed {
			if to, isRenamed := renames[batch][ref]; isRenamed {
				listed[i] = to
			}
		}
		if err := u.archive.ReplaceReceipt(ctx, receipt); err != nil {
			return err
		}
	}
	return nil
}
