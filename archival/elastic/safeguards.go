package elastic

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Hazards lists what is amiss with the existing indices, and what would keep a missing one from being created.
func (a *Archive) Hazards(ctx context.Context, planned []format.IndexKey) ([]archival.Hazard, error) {
	a.recentRules.forget()
	existing, err := a.describeIndices(ctx, a.pattern())
	if err != nil {
		return nil, err
	}
	flaws, err := a.allFlaws(ctx, existing)
	if err != nil {
		return nil, err
	}
	hazards, err := a.creationHazards(ctx, a.missingSpecs(existing, planned))
	if err != nil {
		return nil, err
	}
	for _, flaw := range flaws {
		hazards = append(hazards, flaw.Hazard)
	}
	return grouped(hazards), nil
}

// allFlaws adds the policies of ISM to what the descriptions show.
func (a *Archive) allFlaws(ctx context.Context, indices []describedIndex) ([]flaw, error) {
	var flaws []flaw
	var names []string
	for _, index := range indices {
		flaws = append(flaws, a.flawsOf(index)...)
		names = append(names, index.name)
	}
	managed, err := a.ismHazards(ctx, names)
	for _, hazard := range managed {
		flaws = append(flaws, flaw{Hazard: hazard})
	}
	return flaws, err
}

// missingSpecs describes the indices that are yet to be created, for every archive and for these keys.
func (a *Archive) missingSpecs(existing []describedIndex, planned []format.IndexKey) []indexSpec {
	specs := a.commonSpecs()
	if len(planned) > 0 {
		specs = append(specs, a.sharedSchemasSpec())
	}
	for _, key := range planned {
		specs = append(specs, a.entitySpec(key, a.Names().Candidates(key)[0]))
	}
	exists := map[string]bool{}
	for _, index := range existing {
		exists[index.spec.name] = true
	}
	return slices.DeleteFunc(specs, func(spec indexSpec) bool { return exists[spec.name] })
}

func (a *Archive) creationHazards(ctx context.Context, specs []indexSpec) ([]archival.Hazard, error) {
	var hazards []archival.Hazard
	for _, spec := range specs {
		rules, err := a.clusterRules(ctx)
		if err != nil {
			return nil, err
		}
		hazards = append(hazards, a.templateHazards(spec.name, a.blueprintOf(spec, rules))...)
	}
	return hazards, nil
}

// grouped makes one hazard of those with the same cause, and puts the most severe first.
func grouped(hazards []archival.Hazard) []archival.Hazard {
	var groups []archival.Hazard
	for _, hazard := range hazards {
		at := slices.IndexFunc(groups, func(group archival.Hazard) bool { return group.Cause == hazard.Cause })
		if at < 0 {
			groups = append(groups, hazard)
		} else {
			groups[at].Indices = append(groups[at].Indices, hazard.Indices...)
		}
	}
	slices.SortStableFunc(groups, func(a, b archival.Hazard) int { return cmp.Compare(b.Severity, a.Severity) })
	return groups
}

// CorrectIndices undoes those hazards of the existing indices that coldgraph can undo, and logs every hazard.
func (a *Archive) CorrectIndices(ctx context.Context) error {
	existing, err := a.describeIndices(ctx, a.pattern())
	if err != nil {
		return err
	}
	flaws, err := a.allFlaws(ctx, existing)
	if err != nil {
		return err
	}
	remaining, err := a.correct(ctx, flaws)
	for _, hazard := range grouped(remaining) {
		slog.Warn(hazard.Problem() + "; " + hazard.Hint)
	}
	return err
}

// correctIndex prepares one index for writes. A template that could not be read may have left its mark on an index that
// was just created. If that makes the index unusable, the error is an *archival.Refusal.
func (a *Archive) correctIndex(ctx context.Context, name string, justCreated bool) error {
	described, err := a.describeIndices(ctx, name)
	if err != nil || len(described) == 0 {
		return err
	}
	remaining, err := a.correct(ctx, a.flawsOf(described[0]))
	if err != nil {
		return err
	}
	// An older index that is unusable is left to the guard, so that what it holds can still be restored.
	if worst := grouped(remaining); justCreated && len(worst) > 0 && worst[0].Severity == archival.Unusable {
		worst[0].Hint = "keep the template that sets it off " + a.pattern() + ", and delete that index, which is empty"
		return worst[0].Refusal()
	}
	return nil
}

// correct undoes the flaws that it can, and returns the others. The server may refuse a correction, as it does for an
// index that is read-only.
func (a *Archive) correct(ctx context.Context, flaws []flaw) (remaining []archival.Hazard, err error) {
	for _, flaw := range flaws {
		if flaw.correction == nil {
			remaining = append(remaining, flaw.Hazard)
			continue
		}
		_, err := a.call(ctx, flaw.correction)
		if refused, ok := errors.AsType[*HTTPError](err); ok && !refused.transient() {
			flaw.Hint = "it could not be corrected: " + refused.Explain().Problem()
			remaining = append(remaining, flaw.Hazard)
			continue
		}
		if err != nil {
			return nil, usererror.Wrap("correct the index "+flaw.Indices[0], err)
		}
		slog.Warn("corrected an index", "found", flaw.Problem())
	}
	return remaining, nil
}
