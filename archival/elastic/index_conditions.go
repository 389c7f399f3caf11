package elastic

import (
	"context"
	"fmt"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
)

// InspectIndices describes the state and receipts indices, and each entity index that the archive has ever had.
func (a *Archive) InspectIndices(ctx context.Context) ([]archival.IndexCondition, error) {
	stateIndex := a.Names().State()
	existing, err := a.existingIndices(ctx)
	if err != nil {
		return nil, err
	}
	if state := existing[stateIndex]; state.Unavailable {
		return []archival.IndexCondition{state}, nil
	}

	// A run may be creating an index, which it adds to the ledger last. So the ledger is read first, and the indices
	// are listed again after it. Otherwise the new index could pass for deleted, or for outside the aliases.
	var ledger []string
	if _, err := a.Load(ctx, ledgerID, &ledger); err != nil {
		return nil, err
	}
	aliased, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	existing, err = a.existingIndices(ctx)
	if err != nil {
		return nil, err
	}
	if _, hasState := existing[stateIndex]; !hasState && len(aliased) == 0 {
		return nil, nil
	}

	reachable := []string{stateIndex, a.Names().Receipts()}
	for _, index := range aliased {
		reachable = append(reachable, index.Name)
	}
	expected := slices.Concat(reachable, ledger)
	slices.Sort(expected)

	var conditions []archival.IndexCondition
	for _, name := range slices.Compact(expected) {
		condition, exists := existing[name]
		condition.Index = name
		condition.Deleted = !exists
		condition.OutsideAlias = exists && !slices.Contains(reachable, name)
		if condition.OutsideAlias && !condition.Unavailable {
			condition.Documents, err = a.refreshAndCount(ctx, name)
			if err != nil {
				return nil, err
			}
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

// existingIndices says, by name, whether each index under the prefix is available. It may include those of an archive
// whose prefix begins with ours.
func (a *Archive) existingIndices(ctx context.Context) (map[string]archival.IndexCondition, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.CatIndicesRequest{
			Index:           []string{a.pattern()},
			ExpandWildcards: a.Server.hiddenIndicesToo(),
			Format:          "json",
			H:               []string{"index", "health", "status"},
		}
	})
	if err != nil {
		return nil, fmt.Errorf("list the archive's indices: %w", err)
	}
	existing := map[string]archival.IndexCondition{}
	for _, row := range answer.Array() {
		name := ownName(row.Get("index").Str)
		unavailable := row.Get("health").Str == "red" || row.Get("status").Str != "open"
		existing[name] = archival.IndexCondition{Index: name, Unavailable: unavailable}
	}
	return existing, nil
}

// refreshAndCount counts the documents of an index that Refresh does not reach, because no alias leads to it.
func (a *Archive) refreshAndCount(ctx context.Context, index string) (int64, error) {
	if err := a.refresh(ctx, index); err != nil {
		return 0, err
	}
	return a.countIn(ctx, index, and())
}
