package elastic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// ledgerID names the state record that lists every entity index that the archive has ever had.
const ledgerID = "indices"

// Names gives the prefix, from which the names of all indices follow.
func (a *Archive) Names() format.Names { return format.Names(a.settings.Prefix) }

// pattern matches all indices of the archive, and those of an archive whose prefix begins with ours.
func (a *Archive) pattern() string { return a.settings.Prefix + "-*" }

// aliasOf is the name through which documents of this kind are read. Both kinds of node share one.
func (a *Archive) aliasOf(kind format.Kind) string {
	if kind == format.KindRelationship {
		return a.Names().Relationships()
	}
	return a.Names().Nodes()
}

// Indices lists the node, context and relationship indices, by name.
func (a *Archive) Indices(ctx context.Context) ([]archival.Index, error) {
	var indices []archival.Index
	for _, alias := range []string{a.Names().Nodes(), a.Names().Relationships()} {
		metas, err := a.readMetas(ctx, alias)
		if err != nil {
			return nil, err
		}
		for name, meta := range metas {
			if meta.Prefix != a.Names() {
				cause := fmt.Sprintf("the alias %s leads to %s, which is no index of this archive", alias, name)
				return nil, usererror.New(cause, "remove it from the alias, or choose another elasticsearch.prefix")
			}
			indices = append(indices, archival.Index{Name: name, Key: meta.Key})
		}
	}
	slices.SortFunc(indices, func(a, b archival.Index) int { return strings.Compare(a.Name, b.Name) })
	return indices, nil
}

// withStateAndReceipts names these entity indices, and then the two that every archive has.
func (a *Archive) withStateAndReceipts(indices []archival.Index) []string {
	var names []string
	for _, index := range indices {
		names = append(names, index.Name)
	}
	return append(names, a.Names().State(), a.Names().Receipts())
}

// LostIndices lists the indices that the archive once had, and that someone has deleted.
func (a *Archive) LostIndices(ctx context.Context) ([]string, error) {
	var ledger []string
	if _, err := a.Load(ctx, ledgerID, &ledger); err != nil {
		return nil, err
	}
	return a.missingAmong(ctx, ledger)
}

// ForgetLostIndices makes these indices count as lost no longer.
func (a *Archive) ForgetLostIndices(ctx context.Context, indices []string) error {
	return archival.Update(ctx, a, ledgerID, ledgerID, func(ledger *[]string) bool {
		*ledger = slices.DeleteFunc(*ledger, func(index string) bool { return slices.Contains(indices, index) })
		return len(indices) > 0
	})
}

// addToLedger also adds the indices of the callers that wait, so that many new labels take few writes.
func (a *Archive) addToLedger(ctx context.Context, index string) error {
	a.unledgered.Store(index, true)
	defer a.unledgered.Delete(index)
	a.ledgerMutex.Lock()
	defer a.ledgerMutex.Unlock()
	return archival.Update(ctx, a, ledgerID, ledgerID, func(ledger *[]string) bool {
		before := len(*ledger)
		for waiting := range a.unledgered.Range {
			if !slices.Contains(*ledger, waiting.(string)) {
				*ledger = append(*ledger, waiting.(string))
			}
		}
		return len(*ledger) > before
	})
}

// missingAmong returns those of the named entity indices that the archive does not have. It overwrites the slice.
func (a *Archive) missingAmong(ctx context.Context, names []string) ([]string, error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(indices, func(index archival.Index) bool { return index.Name == name })
	}
	return slices.DeleteFunc(names, exists), nil
}

// CheckHealth fails if a shard of the archive has no live copy.
func (a *Archive) CheckHealth(ctx context.Context) error {
	indices, err := a.Indices(ctx)
	if err != nil || len(indices) == 0 {
		return err
	}
	health, err := a.clusterHealth(ctx)
	if err != nil {
		return usererror.Wrap("check the cluster's health", err)
	}
	for _, name := range a.withStateAndReceipts(indices) {
		index := health.Get("indices." + gjson.Escape(name))
		if index.Get("status").Str == "red" {
			if index.Get("initializing_shards").Int() > 0 {
				return partialError("the index " + name + " is red while a shard recovers")
			}
			cause := fmt.Sprintf("the index %s is red: a shard has no live copy", name)
			return usererror.New(cause, "bring its node back or restore it from a backup")
		}
	}
	return nil
}

// clusterHealth lists the health of each index only if the cluster is red.
func (a *Archive) clusterHealth(ctx context.Context) (gjson.Result, error) {
	health, err := a.call(ctx, func() esapi.Request { return esapi.ClusterHealthRequest{} })
	if err != nil || health.Get("status").Str != "red" {
		return health, err
	}
	return a.call(ctx, func() esapi.Request { return esapi.ClusterHealthRequest{Level: "indices"} })
}
