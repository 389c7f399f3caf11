package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// indexMeta, in an index's mapping, marks it as ours and says what it holds.
type indexMeta struct {
	Format int             `json:"coldgraph_format"`
	Prefix format.Names    `json:"prefix"`
	Key    format.IndexKey `json:"shelf,omitzero"`
}

// errTaken says that an index of that name exists, and is not the one asked for.
var errTaken = usererror.New("it exists, and coldgraph did not make it for this archive",
	"if Elasticsearch made it anew after it was deleted during a run, delete it again, "+
		"and otherwise choose another elasticsearch.prefix")

// Prepare creates the indices that every archive has. Whoever writes calls it first.
func (a *Archive) Prepare(ctx context.Context) error {
	if err := a.ensure(ctx, a.Names().State(), format.IndexKey{}, stateFields, 1, ""); err != nil {
		return err
	}
	return a.ensure(ctx, a.Names().Receipts(), format.IndexKey{}, receiptFields, 1, "")
}

// ensure creates an index unless it is there, and fails with errTaken if it is there for something else.
func (a *Archive) ensure(ctx context.Context, name string, shelf format.IndexKey, fields object, shards int, alias string) error {
	want := indexMeta{format.Version, a.Names(), shelf}
	found, err := a.metas(ctx, name)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		request := object{"settings": indexSettings(shards), "mappings": a.Server.mappings(object{"dynamic": "strict", "_meta": want, "properties": fields})}
		if alias != "" {
			request["aliases"] = object{alias: object{"is_write_index": false}}
		}
		_, err = a.call(ctx, func() esapi.Request { return esapi.IndicesCreateRequest{Index: name, Body: jsonBody(request)} })
		if err != nil && !hasType(err, "resource_already_exists_exception") {
			return fmt.Errorf("create the index %s: %w", name, err)
		}
		if found, err = a.metas(ctx, name); err != nil {
			return err
		}
	}
	if meta := found[name]; meta.Format == 0 || meta.Prefix != want.Prefix || meta.Key != want.Key {
		return usererror.Wrap("use the index "+name, errTaken)
	}
	return a.dropHazards(ctx, name)
}

func (a *Archive) dropHazards(ctx context.Context, index string) error {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.IndicesGetSettingsRequest{Index: []string{index}, Name: inheritedHazards, FlatSettings: new(true)}
	})
	reset := object{}
	for name := range answer.Get("*.settings").Map() {
		reset[name] = nil
	}
	if err == nil && len(reset) > 0 {
		_, err = a.call(ctx, func() esapi.Request {
			return esapi.IndicesPutSettingsRequest{Index: []string{index}, Body: jsonBody(reset)}
		})
	}
	if err != nil {
		return fmt.Errorf("keep lifecycle policies and pipelines off %s: %w", index, err)
	}
	return nil
}

var upgradeMark = regexp.MustCompile(`^reindexed-v\d+-`)

// ownName is the name that we gave an index. Kibana's Upgrade Assistant renames indices, and leaves that as an alias.
func ownName(index string) string {
	if strings.HasPrefix(index, "reindexed-") {
		return upgradeMark.ReplaceAllString(index, "")
	}
	return index
}

// metas returns the marks of the indices behind a name: none if it is free, and a zero one for a stranger's index.
func (a *Archive) metas(ctx context.Context, name string) (map[string]indexMeta, error) {
	answer, err := a.call(ctx, func() esapi.Request { return esapi.IndicesGetMappingRequest{Index: []string{name}} })
	if err != nil && !isMissingIndex(err) {
		return nil, usererror.Wrap("look for "+name, err)
	}
	metas := map[string]indexMeta{}
	for index, described := range answer.Map() {
		stored := a.Server.meta(described.Get("mappings"))
		if version := stored.Get("coldgraph_format").Int(); version > format.Version {
			cause := fmt.Sprintf("the index %s has format %d, and this coldgraph reads up to format %d",
				index, version, format.Version)
			return nil, usererror.New(cause, "upgrade coldgraph")
		}
		var meta indexMeta
		if json.Unmarshal([]byte(stored.Raw), &meta) != nil {
			meta = indexMeta{}
		}
		metas[ownName(index)] = meta
	}
	return metas, nil
}

// Indices lists the node, context and relationship indices, by name.
func (a *Archive) Indices(ctx context.Context) ([]archival.Index, error) {
	var indices []archival.Index
	for _, alias := range []string{a.Names().Nodes(), a.Names().Relationships()} {
		metas, err := a.metas(ctx, alias)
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

// Alias is the name through which documents of this kind are read.
func (a *Archive) Alias(kind format.Kind) string {
	if kind == format.KindRelationship {
		return a.Names().Relationships()
	}
	return a.Names().Nodes()
}

// Refresh makes all that was written so far visible to searches. Relationships go first, so that their ends show too.
func (a *Archive) Refresh(ctx context.Context) error {
	for _, name := range []string{a.Names().Receipts(), a.Names().Relationships(), a.Names().Nodes()} {
		if err := a.refresh(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) refresh(ctx context.Context, name string) error {
	return Retry(ctx, func() error {
		answer, err := a.once(ctx, esapi.IndicesRefreshRequest{Index: []string{name}})
		switch {
		case isMissingIndex(err):
			return nil
		case err != nil:
			return fmt.Errorf("refresh %s: %w", name, err)
		case answer.Get("_shards.failed").Int() > 0:
			return partialError("a shard of " + name + " did not refresh")
		}
		return nil
	})
}

// CheckHealth fails if a shard of the archive has no live copy.
func (a *Archive) CheckHealth(ctx context.Context) error {
	indices, err := a.Indices(ctx)
	if err != nil || len(indices) == 0 {
		return err
	}
	health, err := a.call(ctx, func() esapi.Request { return esapi.ClusterHealthRequest{} })
	if err == nil && health.Get("status").Str == "red" {
		health, err = a.call(ctx, func() esapi.Request { return esapi.ClusterHealthRequest{Level: "indices"} })
	}
	if err != nil {
		return usererror.Wrap("check the cluster's health", err)
	}
	for _, index := range append(indices, archival.Index{Name: a.Names().State()}, archival.Index{Name: a.Names().Receipts()}) {
		if health.Get("indices."+gjson.Escape(index.Name)+".status").Str == "red" {
			cause := fmt.Sprintf("the index %s is red: a shard has no live copy", index.Name)
			return usererror.New(cause, "bring its node back or restore it from a backup")
		}
	}
	return nil
}

// addPlainAliases names an index and its schema index. It is a courtesy, so what is taken or not permitted is passed over.
func (a *Archive) addPlainAliases(ctx context.Context, name format.IndexName) {
	var actions []object
	for _, suffix := range []string{"", format.SchemaSuffix} {
		if _, err := a.once(ctx, esapi.IndicesExistsRequest{Index: []string{name.Plain + suffix}}); hasStatus(err, http.StatusNotFound) {
			actions = append(actions, object{"add": object{"index": name.Index + suffix, "alias": name.Plain + suffix, "is_write_index": false}})
		}
	}
	if len(actions) == 0 {
		return
	}
	if _, err := a.once(ctx, esapi.IndicesUpdateAliasesRequest{Body: jsonBody(object{"actions": actions})}); err != nil {
		slog.Debug("no plain alias", "index", name.Index, "error", err)
	}
}
