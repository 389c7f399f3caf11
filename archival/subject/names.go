package subject

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// CheckLabel fails if no node in the archive has a label. The error wraps ErrNotFound.
func CheckLabel(ctx context.Context, archive archival.Archive, label string) error {
	count, err := archive.CountNodesWithLabel(ctx, label)
	if err != nil || count > 0 {
		return err
	}
	known, err := knownLabels(ctx, archive)
	if err != nil {
		return err
	}
	cause := fmt.Sprintf("no node in the archive %s has the label %.60q", archive.Names(), label)
	return &usererror.Error{Cause: cause, Hint: suggest(label, known), Err: ErrNotFound}
}

// knownLabels lists the labels that have an index of their own, and those of the context.
func knownLabels(ctx context.Context, archive archival.Archive) ([]string, error) {
	indices, err := indicesByName(ctx, archive, format.KindNode)
	if err != nil {
		return nil, err
	}
	control, err := runs.LoadControl(ctx, archive)
	if err != nil {
		return nil, err
	}
	labels := slices.Sorted(maps.Keys(indices))
	for _, set := range control.LinkedSets.List() {
		labels = append(labels, set...)
	}
	return labels, nil
}

// checkTypes refuses a step whose type the archive has never seen, since the path would silently reach too little.
func checkTypes(ctx context.Context, archive archival.Catalog, paths []Path) error {
	indices, err := indicesByName(ctx, archive, format.KindRelationship)
	if err != nil {
		return err
	}
	for _, step := range slices.Concat(paths...) {
		if indices[step.Type] == "" {
			cause := fmt.Sprintf("no relationship is archived under the type %.60q", step.Type)
			return usererror.Invalid(FieldAlong, cause, suggest(step.Type, slices.Sorted(maps.Keys(indices))))
		}
	}
	return nil
}

// indicesByName returns the index of each label, or of each type.
func indicesByName(ctx context.Context, archive archival.Catalog, kind format.Kind) (map[string]string, error) {
	indices, err := archive.Indices(ctx)
	byName := map[string]string{}
	for _, index := range indices {
		if index.Key.Kind == kind {
			byName[index.Key.Name] = index.Name
		}
	}
	return byName, err
}

func suggest(name string, known []string) (hint string) {
	if nearest, found := config.Nearest(name, known); found {
		return fmt.Sprintf("did you mean %.60q?", nearest)
	}
	return "`coldgraph status` lists what it holds"
}
