package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// indexMeta, in the _meta of an index's mapping, marks it as ours and says what it holds.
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
	for _, spec := range a.commonSpecs() {
		if err := a.createIfAbsent(ctx, spec); err != nil {
			return err
		}
		if err := a.extendCommon(ctx, spec.name); err != nil {
			return err
		}
	}
	return nil
}

// createIfAbsent creates an index unless it is there, and fails with errTaken if it is there for something else.
func (a *Archive) createIfAbsent(ctx context.Context, spec indexSpec) error {
	metas, err := a.readMetas(ctx, spec.name)
	if err != nil {
		return err
	}
	absent := len(metas) == 0
	if absent {
		if err := a.createIndex(ctx, spec); err != nil {
			return err
		}
		metas, err = a.readMetas(ctx, spec.name)
		if err != nil {
			return err
		}
	}
	meta := metas[spec.name]
	if meta.Format == 0 || meta.Prefix != a.Names() || meta.Key != spec.key {
		return usererror.Wrap("use the index "+spec.name, errTaken)
	}
	return a.correctIndex(ctx, spec.name, absent)
}

// readMetas returns the indexMeta of each index behind a name or an alias: none if the name is free, and a zero one
// for an index that coldgraph did not make.
func (a *Archive) readMetas(ctx context.Context, name string) (map[string]indexMeta, error) {
	answer, err := a.call(ctx, func() esapi.Request { return esapi.IndicesGetMappingRequest{Index: []string{name}} })
	if err != nil && !isMissingIndex(err) {
		return nil, usererror.Wrap("look for "+name, err)
	}
	metas := map[string]indexMeta{}
	for index, described := range answer.Map() {
		mapping := a.Server.untyped(described.Get("mappings"))
		if version := mapping.Get("_meta.coldgraph_format").Int(); version > format.Version {
			cause := fmt.Sprintf("the index %s has format %d, and this coldgraph reads up to format %d",
				index, version, format.Version)
			return nil, usererror.New(cause, "upgrade coldgraph")
		}
		metas[ownName(index)] = metaOf(mapping)
	}
	return metas, nil
}

// metaOf returns the zero indexMeta for the mapping of an index that coldgraph did not make.
func metaOf(mapping gjson.Result) indexMeta {
	var meta indexMeta
	if err := json.Unmarshal([]byte(mapping.Get("_meta").Raw), &meta); err != nil {
		return indexMeta{}
	}
	return meta
}

var upgradePrefix = regexp.MustCompile(`^reindexed-v\d+-`)

// ownName returns the name that coldgraph gave an index. Kibana's Upgrade Assistant puts a prefix before it, and keeps
// the old name as an alias.
func ownName(index string) string {
	if !strings.HasPrefix(index, "reindexed-") { // spares every hit the regular expression
		return index
	}
	return upgradePrefix.ReplaceAllString(index, "")
}

// Refresh makes all that was written so far visible to searches. Relationships go before nodes, so that the ends of a
// visible relationship are visible too.
func (a *Archive) Refresh(ctx context.Context) error {
	for _, name := range []string{a.Names().Receipts(), a.Names().Relationships(), a.Names().Nodes()} {
		if err := a.refresh(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) refresh(ctx context.Context, name string) error {
	return withRetries(ctx, func() error {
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
