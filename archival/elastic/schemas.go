package elastic

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A schemaPlace is the document that has the schema of one entity index. All share one index, since each index costs
// the cluster a shard. Only where format 1 has made a schema index beside an entity index does that stay in use.
type schemaPlace struct{ index, id string }

// ownSchemaID names the one document of a schema index that format 1 made.
const ownSchemaID = "schema"

type schemaDocument struct {
	format.IndexKey
	Properties format.Schema `json:"properties"`
}

// alias describes an alias that shows only this document.
func (p schemaPlace) alias(name string) object {
	return with(readOnlyAlias(p.index, name), object{"filter": terms("_id", p.id)})
}

// setUpSchemaPlace finds where an entity index's schema goes. For one without a schema index of format 1, it creates
// the shared index and the alias INDEX_neo4j_schema, unless they exist.
func (a *Archive) setUpSchemaPlace(
	ctx context.Context, key format.IndexKey, name format.IndexName,
) (schemaPlace, error) {
	own := a.ownSchemaSpec(key, name)
	metas, err := a.readMetas(ctx, own.name)
	if err != nil {
		return schemaPlace{}, err
	}
	if _, hasOwn := metas[own.name]; hasOwn {
		return schemaPlace{index: own.name, id: ownSchemaID}, a.createIfAbsent(ctx, own)
	}
	if _, isAliased := metas[a.Names().SharedSchemas()]; isAliased {
		return a.sharedSchemaPlace(name), nil
	}
	if err := a.createSharedSchemas(ctx); err != nil {
		return schemaPlace{}, err
	}
	place := a.sharedSchemaPlace(name)
	a.addFreeAliases(ctx, place.alias(own.name))
	return place, nil
}

func (a *Archive) sharedSchemaPlace(name format.IndexName) schemaPlace {
	return schemaPlace{index: a.Names().SharedSchemas(), id: name.Index}
}

// createSharedSchemas checks that index only once, however many labels are set up.
func (a *Archive) createSharedSchemas(ctx context.Context) error {
	a.schemasMutex.Lock()
	defer a.schemasMutex.Unlock()
	if a.hasSharedSchemas.Load() {
		return nil
	}
	err := a.createIfAbsent(ctx, a.sharedSchemasSpec())
	a.hasSharedSchemas.Store(err == nil)
	return err
}

// mergeSchema adds the stored schema to the given one, in place, and stores the result if that adds anything.
func (a *Archive) mergeSchema(ctx context.Context, place schemaPlace, schema schemaDocument) error {
	source, etag, err := a.get(ctx, place.index, place.id)
	if err != nil {
		return err
	}
	stored := format.Schema{}
	if etag.Exists() {
		if err := json.Unmarshal([]byte(source.Get("properties").Raw), &stored); err != nil {
			return fmt.Errorf("read it: %w", err)
		}
	}
	schema.Properties.Merge(stored)
	grew := stored.Merge(schema.Properties)
	if !grew && etag.Exists() {
		return nil
	}
	request := esapi.IndexRequest{Index: place.index, DocumentID: place.id, Refresh: "true"}
	_, err = a.compareAndSet(ctx, request, schema, etag)
	return err
}
