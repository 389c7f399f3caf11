package elastic

import (
	"context"
	"net/http"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// Unreplicated lists the archive's indices of which some shard has fewer than two live copies.
func (a *Archive) Unreplicated(ctx context.Context) ([]string, error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	health, err := a.once(ctx, esapi.ClusterHealthRequest{Level: "indices"})
	if err != nil {
		return nil, err
	}
	var unreplicated []string
	for _, name := range a.withStateAndReceipts(indices) {
		index := health.Get("indices." + gjson.Escape(name))
		if index.Exists() && index.Get("active_shards").Int() < 2*index.Get("number_of_shards").Int() {
			unreplicated = append(unreplicated, name)
		}
	}
	return unreplicated, nil
}

// CheckPrefix fails if an index of something else has one of the names that every archive needs.
func (a *Archive) CheckPrefix(ctx context.Context) error {
	for _, name := range []string{a.Names().State(), a.Names().Receipts(), a.Names().Context()} {
		metas, err := a.readMetas(ctx, name)
		if err != nil {
			return err
		}
		if len(metas) > 0 && metas[name].Prefix != a.Names() {
			return usererror.Wrap("use the index "+name, errTaken)
		}
	}
	return nil
}

// A MissingAlias is a plain name, one without the prefix, that an index does not have.
type MissingAlias struct{ Index, Alias, Reason string }

// MissingAliases lists the indices without their plain alias.
func (a *Archive) MissingAliases(ctx context.Context) ([]MissingAlias, error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	var all []MissingAlias
	for _, index := range indices {
		if index.Key.Kind == format.KindContextNode {
			continue
		}
		missing, err := a.missingAliasOf(ctx, index)
		if err != nil {
			return nil, err
		}
		if missing != nil {
			all = append(all, *missing)
		}
	}
	return all, nil
}

// missingAliasOf returns nil if both an index and its schema have their plain alias.
func (a *Archive) missingAliasOf(ctx context.Context, index archival.Index) (*MissingAlias, error) {
	preferred := a.Names().Candidates(index.Key)[0]
	if preferred.Index != index.Name || preferred.Alias == "" {
		return &MissingAlias{Index: index.Name, Reason: "its label or type has no plain name of its own"}, nil
	}
	for _, suffix := range []string{"", format.SchemaSuffix} {
		name := index.Name + suffix
		alias := preferred.Alias + suffix
		reason, err := a.whyNoAlias(ctx, name, alias)
		if err != nil {
			return nil, err
		}
		if reason != "" {
			return &MissingAlias{Index: name, Alias: alias, Reason: reason}, nil
		}
	}
	return nil, nil
}

// whyNoAlias returns "" if the alias leads to the index of that name, or to one that has the name as an alias.
func (a *Archive) whyNoAlias(ctx context.Context, index, alias string) (string, error) {
	answer, err := a.once(ctx, esapi.IndicesGetAliasRequest{Index: []string{alias}})
	switch {
	case hasStatus(err, http.StatusForbidden):
		return "the login may not manage that name", nil
	case hasStatus(err, http.StatusNotFound):
		return "the name is free, and the next run that writes to the index adds it", nil
	case err != nil:
		return "", err
	case answer.Get(gjson.Escape(index)).Exists(), answer.Get("*.aliases." + gjson.Escape(index)).Exists():
		return "", nil
	}
	return "the name is taken by " + answer.Get("@keys.0").Str, nil
}
