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

// entitySpec describes the index that holds the entities of a key.
func (a *Archive) entitySpec(key format.IndexKey, name format.IndexName) indexSpec {
	fields := nodeFields
	if key.Kind == format.KindRelationship {
		fields = relationshipFields
	}
	return indexSpec{name: name.Index, key: key, fields: fields, shards: a.settings.Shards, alias: a.aliasOf(key.Kind)}
}

// sharedSchemasSpec describes the index that an archive gets with its first label or type.
func (a *Archive) sharedSchemasSpec() indexSpec {
	return indexSpec{name: a.Names().SharedSchemas(), fields: schemaFields, shards: 1, alias: a.Names().Schemas()}
}

// ownSchemaSpec describes the schema index that format 1 made beside an entity index.
func (a *Archive) ownSchemaSpec(key format.IndexKey, name format.IndexName) indexSpec {
	spec := a.sharedSchemasSpec()
	spec.name = name.Index + format.SchemaSuffix
	spec.key = key
	return spec
}

// possibleSpecs describes all indices that may have this key in their indexMeta.
func (a *Archive) possibleSpecs(key format.IndexKey) []indexSpec {
	if key == (format.IndexKey{}) {
		return append(a.commonSpecs(), a.accessLogSpec(), a.sharedSchemasSpec())
	}
	var specs []indexSpec
	for _, name := range a.Names().Candidates(key) {
		specs = append(specs, a.entitySpec(key, name), a.ownSchemaSpec(key, name))
	}
	return specs
}
