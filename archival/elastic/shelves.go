package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
)

const (
	schemaID = "schema"
	ledgerID = "indices"
)

// A shelf is an index that this process has checked or made.
type shelf struct {
	index  string
	schema format.Schema // as stored
}

type schemaDocument struct {
	format.IndexKey
	Properties format.Schema `json:"properties"`
}

// EnsureIndex returns the index for a shelf, which it creates if need be, once its schema lists all that seen does.
// The caller holds the lease. Calls for several shelves gain from running at once, since the cluster then makes their
// indices together.
func (a *Archive) EnsureIndex(ctx context.Context, which format.IndexKey, seen format.Schema) (string, error) {
	// Shelves that could meet in an index's name or a plain alias take turns.
	turn, _ := a.shelving.LoadOrStore(strings.ToLower(which.Name), new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	known, _ := a.shelves.Load(which)
	s, _ := known.(*shelf)
	if s == nil {
		var err error
		if s, err = a.openShelf(ctx, which); err != nil {
			return "", err
		}
		a.shelves.Store(which, s)
	}
	if grown := s.schema.Clone(); which.Kind != format.KindContextNode && (grown.Merge(seen) || s.schema == nil) {
		if err := a.growSchema(ctx, s.index+format.SchemaSuffix, schemaDocument{which, grown}); err != nil {
			return "", fmt.Errorf("store the schema of %s: %w", s.index, err)
		}
		s.schema = grown
	}
	return s.index, nil
}

// ForgetDeletedIndices makes Shelve create anew the indices that were deleted since it last used them.
func (a *Archive) ForgetDeletedIndices(ctx context.Context) error {
	var used []string
	for _, s := range a.shelves.Range {
		used = append(used, s.(*shelf).index)
	}
	gone, err := a.absent(ctx, used)
	if len(gone) > 0 {
		a.shelves.Clear()
	}
	return err
}

// LostIndices lists the indices that this archive once had, and that were deleted behind its back.
func (a *Archive) LostIndices(ctx context.Context) ([]string, error) {
	var ledger []string
	if _, err := a.Load(ctx, ledgerID, &ledger); err != nil {
		return nil, err
	}
	return a.absent(ctx, ledger)
}

func (a *Archive) absent(ctx context.Context, names []string) ([]string, error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(indices, func(index archival.Index) bool { return index.Name == name })
	}), nil
}

func (a *Archive) openShelf(ctx context.Context, which format.IndexKey) (*shelf, error) {
	fields := nodeFields
	if which.Kind == format.KindRelationship {
		fields = linkFields
	}
	var name format.IndexName
	var err error
	for _, name = range a.Names().Candidates(which) {
		if err = a.ensure(ctx, name.Index, which, fields, a.settings.Shards, a.Alias(which.Kind)); !errors.Is(err, errTaken) {
			break
		}
	}
	if err == nil && which.Kind != format.KindContextNode {
		err = a.ensure(ctx, name.Index+format.SchemaSuffix, which, schemaFields, 1, a.Names().Schemas())
	}
	if err != nil {
		return nil, err
	}
	if a.settings.PlainAliases && name.Plain != "" {
		a.addPlainAliases(ctx, name)
	}
	a.listing.Lock()
	defer a.listing.Unlock()
	return &shelf{index: name.Index}, archival.Update(ctx, a, ledgerID, ledgerID, func(ledger *[]string) bool {
		isNew := !slices.Contains(*ledger, name.Index)
		*ledger = append(*ledger, name.Index)
		return isNew
	})
}

// growSchema merges a schema with the stored one, in both directions.
func (a *Archive) growSchema(ctx context.Context, index string, schema schemaDocument) error {
	source, revision, err := a.get(ctx, index, schemaID)
	if err != nil {
		return err
	}
	stored := format.Schema{}
	if revision.Exists() {
		if err := json.Unmarshal([]byte(source.Get("properties").Raw), &stored); err != nil {
			return fmt.Errorf("read it: %w", err)
		}
	}
	schema.Properties.Merge(stored)
	if !stored.Merge(schema.Properties) && revision.Exists() {
		return nil
	}
	_, err = a.swap(ctx, esapi.IndexRequest{Index: index, DocumentID: schemaID, Refresh: "true"}, schema, revision)
	return err
}
