package elastic

import (
	"context"
	"reflect"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

const definitionsID = "definitions"

// storeDefinitions are a store's indexes and constraints as its last run saw them.
type storeDefinitions struct {
	Store   format.Store             `json:"store"`
	Indexes []format.IndexDefinition `json:"indexes"`
}

// SaveDefinitions records the indexes and constraints that a store has now.
func (a *Archive) SaveDefinitions(ctx context.Context, store format.Store, indexes []format.IndexDefinition) error {
	now := storeDefinitions{store, indexes}
	return archival.Update(ctx, a, definitionsID, "", func(stores *[]storeDefinitions) bool {
		if len(*stores) > 0 && reflect.DeepEqual((*stores)[0], now) {
			return false
		}
		*stores = slices.Insert(slices.DeleteFunc(*stores, func(s storeDefinitions) bool { return s.Store == store }), 0, now)
		return true
	})
}

// Definitions returns the indexes and constraints of every store. Where two clash, the store seen last wins.
func (a *Archive) Definitions(ctx context.Context) ([]format.IndexDefinition, error) {
	var stores []storeDefinitions
	_, err := a.Load(ctx, definitionsID, &stores)
	var merged []format.IndexDefinition
	for _, store := range stores {
		for _, index := range store.Indexes {
			if !slices.ContainsFunc(merged, func(d format.IndexDefinition) bool { return d.Name == index.Name || d.SameAs(index) }) {
				merged = append(merged, index)
			}
		}
	}
	return merged, err
}
