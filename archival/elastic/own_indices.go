package elastic

import (
	"context"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// OwnIndices goes by each index's mapping, since the pattern of the archive prod also matches those of prod-eu.
func (a *Archive) OwnIndices(ctx context.Context) ([]string, error) {
	indices, err := a.describeIndices(ctx, a.pattern())
	var names []string
	for _, index := range indices {
		names = append(names, index.name)
	}
	return names, err
}

// IndicesInTheWay also finds a name that an alias has taken.
func (a *Archive) IndicesInTheWay(ctx context.Context, backup archival.Backup) ([]string, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.IndicesGetAliasRequest{Index: []string{a.pattern()}, ExpandWildcards: "all"}
	})
	if err != nil {
		return nil, usererror.Wrap("look for "+a.pattern(), err)
	}
	taken := map[string]bool{}
	for index, described := range answer.Map() {
		taken[index] = true
		for alias := range described.Get("aliases").Map() {
			taken[alias] = true
		}
	}
	delete(taken, a.Names().State())
	delete(taken, a.Names().Receipts())
	delete(taken, a.Names().AccessLog())
	return slices.DeleteFunc(ownNames(backup.Indices), func(name string) bool { return !taken[name] }), nil
}

// LiveCopies counts for the index that has the fewest, and for an index that a run would create.
func (a *Archive) LiveCopies(ctx context.Context) (int64, error) {
	indices, err := a.OwnIndices(ctx)
	if err != nil {
		return 0, err
	}
	zones, err := a.readZones(ctx)
	if err != nil {
		return 0, err
	}
	health, err := a.call(ctx, func() esapi.Request { return esapi.ClusterHealthRequest{Level: "indices"} })
	if err != nil {
		return 0, usererror.Wrap("check the cluster's health", err)
	}
	cluster := Cluster{DataNodes: health.Get("number_of_data_nodes").Int(), Zones: zones}
	copies := min(ShardCopies(a.settings.Replicas, cluster), cluster.DataNodes)
	for _, name := range indices {
		index := health.Get("indices." + gjson.Escape(name))
		if shards := index.Get("number_of_shards").Int(); shards > 0 {
			copies = min(copies, index.Get("active_shards").Int()/shards)
		}
	}
	return copies, nil
}
