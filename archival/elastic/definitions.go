package elastic

import (
	"context"
	"reflect"
	"slices"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

// definitionsID names the state record that holds a list of storeDefinitions, with the store seen last at its head.
const definitionsID = "definitions"

// storeDefinitions are a store's indexes and constraints as its last run saw them.
type storeDefinitions struct {
	Store   format.Store             `json:"store"`
	Indexes []format.IndexDefinition `json:"indexes"`
}

// SaveDefinitions records the indexes and constraints that a store has now.
func (a *Archive) SaveDefinitions(ctx context.Context, store format.Store, indexes []format.IndexDefinition) error {
	current := storeDefinitions{store, indexes}
	return archival.Update(ctx, a, definitionsID, "", func(list *[]storeDefinitions) bool {
		if len(*list) > 0 && reflect.DeepEqual((*list)[0], current) {
			return false
		}
		others := slices.DeleteFunc(*list, func(stored storeDefinitions) bool { return stored.Store == store })
		*list = slices.Insert(others, 0, current)
		return true
	})
}

// Definitions returns the indexes and constraints of every store. Where two clash, the store seen last wins.
func (a *Archive) Definitions(ctx context.Context) ([]format.IndexDefinition, error) {
	var list []storeDefinitions
	if _, err := a.Load(ctx, definitionsID, &list); err != nil {
		return nil, err
	}
	var merged []format.IndexDefinition
	for _, stored := range list {
		for _, index := range stored.Indexes {
			clashes := func(other format.IndexDefinition) bool {
				return other.Name == index.Name || other.SameAs(index)
			}
			if !slices.ContainsFunc(merged, clashes) {
				merged = append(merged, index)
			}
		}
	}
	return merged, nil
}

// Sources lists the Neo4j stores that the archive was filled from. The store of imported documents is not one.
func (a *Archive) Sources(ctx context.Context) ([]format.Store, error) {
	var list []storeDefinitions
	if _, err := a.Load(ctx, definitionsID, &list); err != nil {
		return nil, err
	}
	stores := make([]format.Store, 0, len(list))
	for _, stored := range list {
		if stored.Store != format.ImportedStore {
			stores = append(stores, stored.Store)
		}
	}
	return stores, nil
}
