package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival/format"
)

// schemaID names the one document of a schema index.
const schemaID = "schema"

// An ensuredIndex is an entity index that this process has checked or made.
type ensuredIndex struct {
	name   string
	schema format.Schema // as stored; nil until this process has read or written it
}

type schemaDocument struct {
	format.IndexKey
	Properties format.Schema `json:"properties"`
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
	if key.Kind == format.KindContextNode { // the context index has no schema
		return index.name, nil
	}
	schema := index.schema.Clone()
	grew := schema.Merge(seen)
	if grew || index.schema == nil {
		if err := a.mergeSchema(ctx, index.name+format.SchemaSuffix, schemaDocument{key, schema}); err != nil {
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
	name, err := a.setUpEntityIndex(ctx, key)
	if err != nil {
		return nil, err
	}
	index := &ensuredIndex{name: name}
	a.ensured.Store(key, index)
	return index, nil
}

// setUpEntityIndex makes whatever is missing of an index, its schema index, its plain aliases and its ledger entry.
func (a *Archive) setUpEntityIndex(ctx context.Context, key format.IndexKey) (string, error) {
	name, err := a.claimIndexName(ctx, key)
	if err != nil {
		return "", err
	}
	if schemaIndex, hasSchema := a.schemaSpec(key, name); hasSchema {
		if err := a.createIfAbsent(ctx, schemaIndex); err != nil {
			return "", err
		}
	}
	if a.settings.PlainAliases && name.Alias != "" {
		a.addPlainAliases(ctx, name)
	}
	return name.Index, a.addToLedger(ctx, name.Index)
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

// addPlainAliases gives an index and its schema index their names without the prefix. Nothing depends on those, so
// it passes over a name that is taken or not permitted.
func (a *Archive) addPlainAliases(ctx context.Context, name format.IndexName) {
	var actions []object
	for _, suffix := range []string{"", format.SchemaSuffix} {
		alias := name.Alias + suffix
		_, err := a.once(ctx, esapi.IndicesExistsRequest{Index: []string{alias}})
		if hasStatus(err, http.StatusNotFound) {
			add := object{"index": name.Index + suffix, "alias": alias, "is_write_index": false}
			actions = append(actions, object{"add": add})
		}
	}
	if len(actions) == 0 {
		return
	}
	_, err := a.once(ctx, esapi.IndicesUpdateAliasesRequest{Body: jsonBody(object{"actions": actions})})
	if err != nil {
		slog.Debug("no plain alias", "index", name.Index, "error", err)
	}
}

// mergeSchema adds the stored schema to the given one, in place, and stores the result if that adds anything.
func (a *Archive) mergeSchema(ctx context.Context, schemaIndex string, schema schemaDocument) error {
	source, etag, err := a.get(ctx, schemaIndex, schemaID)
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
	request := esapi.IndexRequest{Index: schemaIndex, DocumentID: schemaID, Refresh: "true"}
	_, err = a.compareAndSet(ctx, request, schema, etag)
	return err
}
