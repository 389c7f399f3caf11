package elastic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival/format"
)

// An ensuredIndex is an entity index that this process has checked or made.
type ensuredIndex struct {
	name        string
	schemaPlace schemaPlace   // zero for the context index, which has no schema
	schema      format.Schema // as stored; nil until this process has read or written it
}

// EnsureIndex returns the name of the index for a key. It creates the index if need be, and adds seen to its schema.
// The caller owns the lease. Calls for several keys gain from running at once, since the cluster then makes their
// indices together.
func (a *Archive) EnsureIndex(ctx context.Context, key format.IndexKey, seen format.Schema) (string, error) {
	mutex := a.mutexFor(key)
	mutex.Lock()
	defer mutex.Unlock()
	index, err := a.cachedIndex(ctx, key)
	if err != nil {
		return "", err
	}
	if index.schemaPlace == (schemaPlace{}) {
		return index.name, nil
	}
	schema := index.schema.Clone()
	grew := schema.Merge(seen)
	if grew || index.schema == nil {
		if err := a.mergeSchema(ctx, index.schemaPlace, schemaDocument{key, schema}); err != nil {
			return "", fmt.Errorf("store the schema of %s: %w", index.name, err)
		}
		index.schema = schema
	}
	return index.name, nil
}

// ForgetDeletedIndices makes EnsureIndex create anew the indices that were deleted since it last used them.
func (a *Archive) ForgetDeletedIndices(ctx context.Context) error {
	var used []string
	for _, index := range a.ensured.Range {
		used = append(used, index.(*ensuredIndex).name)
	}
	deleted, err := a.missingAmong(ctx, used)
	if err != nil {
		return err
	}
	if len(deleted) > 0 {
		a.ensured.Clear()
		a.hasSharedSchemas.Store(false)
	}
	return nil
}

// mutexFor returns one mutex for all the keys that could compete for an index's name or for a plain alias.
func (a *Archive) mutexFor(key format.IndexKey) *sync.Mutex {
	mutex, _ := a.nameMutexes.LoadOrStore(strings.ToLower(key.Name), new(sync.Mutex))
	return mutex.(*sync.Mutex)
}

// cachedIndex sets up the index for a key, the first time that it is asked for. The caller holds the key's mutex.
func (a *Archive) cachedIndex(ctx context.Context, key format.IndexKey) (*ensuredIndex, error) {
	if cached, found := a.ensured.Load(key); found {
		return cached.(*ensuredIndex), nil
	}
	index, err := a.setUpEntityIndex(ctx, key)
	if err != nil {
		return nil, err
	}
	a.ensured.Store(key, index)
	return index, nil
}

// setUpEntityIndex makes whatever is missing of an index, its ledger entry, its schema's place and its plain aliases.
func (a *Archive) setUpEntityIndex(ctx context.Context, key format.IndexKey) (*ensuredIndex, error) {
	name, err := a.claimIndexName(ctx, key)
	if err != nil {
		return nil, err
	}
	if err := a.addToLedger(ctx, name.Index); err != nil {
		return nil, err
	}
	place, err := a.setUpSchemaAndAliases(ctx, key, name)
	return &ensuredIndex{name: name.Index, schemaPlace: place}, err
}

// setUpSchemaAndAliases returns the zero place for the context index, which has neither.
func (a *Archive) setUpSchemaAndAliases(
	ctx context.Context, key format.IndexKey, name format.IndexName,
) (schemaPlace, error) {
	if key.Kind == format.KindContextNode {
		return schemaPlace{}, nil
	}
	place, err := a.setUpSchemaPlace(ctx, key, name)
	if err == nil && a.settings.PlainAliases && name.Alias != "" {
		a.addFreeAliases(ctx, readOnlyAlias(name.Index, name.Alias), place.alias(name.Alias+format.SchemaSuffix))
	}
	return place, err
}

// claimIndexName finds or creates the index for a key, under the first of its possible names that nothing else has.
func (a *Archive) claimIndexName(ctx context.Context, key format.IndexKey) (format.IndexName, error) {
	var err error
	for _, candidate := range a.Names().Candidates(key) {
		err = a.createIfAbsent(ctx, a.entitySpec(key, candidate))
		if !errors.Is(err, errTaken) {
			return candidate, err
		}
	}
	return format.IndexName{}, err
}

// readOnlyAlias describes an alias for the action that adds it.
func readOnlyAlias(index, alias string) object {
	return object{"index": index, "alias": alias, "is_write_index": false}
}

// addFreeAliases adds aliases on which nothing depends. So it passes over a name that is taken or not permitted.
func (a *Archive) addFreeAliases(ctx context.Context, aliases ...object) {
	var actions []object
	for _, alias := range aliases {
		_, err := a.once(ctx, esapi.IndicesExistsRequest{Index: []string{alias["alias"].(string)}})
		if hasStatus(err, http.StatusNotFound) {
			actions = append(actions, object{"add": alias})
		}
	}
	if len(actions) == 0 {
		return
	}
	_, err := a.once(ctx, esapi.IndicesUpdateAliasesRequest{Body: jsonBody(object{"actions": actions})})
	if err != nil {
		slog.Debug("an alias was not added", "aliases", aliases, "error", err)
	}
}
