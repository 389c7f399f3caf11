package elastic

import (
	"github.com/coldgraph/coldgraph/archival/format"
)

// An indexSpec describes an index that the archive has or may get.
type indexSpec struct {
	name   string
	key    format.IndexKey // zero for the indices that hold no entities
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

// accessLogSpec describes the index that an archive gets with its first entry in the access log.
func (a *Archive) accessLogSpec() indexSpec {
	return indexSpec{name: a.Names().AccessLog(), fields: accessLogFields, shards: 1}
}

// specsOf describes all indices for a key, under one of its possible names.
func (a *Archive) specsOf(key format.IndexKey, name format.IndexName) []indexSpec {
	specs := []indexSpec{a.entitySpec(key, name)}
	if schema, hasSchema := a.schemaSpec(key, name); hasSchema {
		specs = append(specs, schema)
	}
	return specs
}

// entitySpec describes the index that holds the entities of a key.
func (a *Archive) entitySpec(key format.IndexKey, name format.IndexName) indexSpec {
	fields := nodeFields
	if key.Kind == format.KindRelationship {
		fields = relationshipFields
	}
	return indexSpec{name: name.Index, key: key, fields: fields, shards: a.settings.Shards, alias: a.aliasOf(key.Kind)}
}

// schemaSpec describes the schema index of a key. Context nodes have none.
func (a *Archive) schemaSpec(key format.IndexKey, name format.IndexName) (spec indexSpec, hasSchema bool) {
	if key.Kind == format.KindContextNode {
		return indexSpec{}, false
	}
	return indexSpec{
		name:   name.Index + format.SchemaSuffix,
		key:    key,
		fields: schemaFields,
		shards: 1,
		alias:  a.Names().Schemas(),
	}, true
}

// possibleSpecs describes all indices that may have this key in their indexMeta.
func (a *Archive) possibleSpecs(key format.IndexKey) []indexSpec {
	if key == (format.IndexKey{}) {
		return append(a.commonSpecs(), a.accessLogSpec())
	}
	var specs []indexSpec
	for _, name := range a.Names().Candidates(key) {
		specs = append(specs, a.specsOf(key, name)...)
	}
	return specs
}
