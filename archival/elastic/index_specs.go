package elastic

import (
	"github.com/coldgraph/coldgraph/archival/format"
)

// An indexSpec describes an index that the archive has or may get.
type indexSpec struct {
	name   string
	key    format.IndexKey // zero for the state and receipts indices
	fields object
	shards int
	alias  string // may be empty
}

// commonSpecs describes the indices that every archive has.
func (a *Archive) commonSpecs() []indexSpec {
	return []indexSpec{
		{name: a.Names().State(), fields: stateFields, shards: 1},
		{name: a.Names().Receipts(), fields: receiptFields, shards: 1},
	}
}

// entitySpecs describes the index for a key under one of its possible names, and then its schema index, if it has one.
func (a *Archive) entitySpecs(key format.IndexKey, name format.IndexName) []indexSpec {
	entities := indexSpec{
		name:   name.Index,
		key:    key,
		fields: nodeFields,
		shards: a.settings.Shards,
		alias:  a.aliasOf(key.Kind),
	}
	switch key.Kind {
	case format.KindContextNode:
		return []indexSpec{entities}
	case format.KindRelationship:
		entities.fields = relationshipFields
	}
	schema := indexSpec{
		name:   name.Index + format.SchemaSuffix,
		key:    key,
		fields: schemaFields,
		shards: 1,
		alias:  a.Names().Schemas(),
	}
	return []indexSpec{entities, schema}
}

// possibleSpecs describes all indices that may have this key in their indexMeta.
func (a *Archive) possibleSpecs(key format.IndexKey) []indexSpec {
	if key == (format.IndexKey{}) {
		return a.commonSpecs()
	}
	var specs []indexSpec
	for _, name := range a.Names().Candidates(key) {
		specs = append(specs, a.entitySpecs(key, name)...)
	}
	return specs
}
