package elastic

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A Cluster is the state of the whole cluster, as far as it bears on an archive.
type Cluster struct {
	Status             string // green, yellow or red
	DataNodes          int64
	Shards, ShardLimit int64 // with replicas; a limit of 0 is none
}

// Cluster reads the cluster's health and its budget of shards.
func (a *Archive) Cluster(ctx context.Context) (Cluster, error) {
	health, err := a.once(ctx, esapi.ClusterHealthRequest{})
	if err != nil {
		return Cluster{}, err
	}
	setting, err := a.clusterSettings(ctx)
	c := Cluster{Status: health.Get("status").Str, DataNodes: health.Get("number_of_data_nodes").Int()}
	c.Shards = health.Get("active_shards").Int() + health.Get("initializing_shards").Int() + health.Get("unassigned_shards").Int()
	c.ShardLimit = c.DataNodes * max(gjson.Parse(setting("cluster.max_shards_per_node")).Int(), 0)
	return c, err
}

func (a *Archive) clusterSettings(ctx context.Context) (func(name string) string, error) {
	answer, err := a.once(ctx, esapi.ClusterGetSettingsRequest{IncludeDefaults: new(true), FlatSettings: new(true)})
	return func(name string) string {
		for _, layer := range []string{"transient", "persistent", "defaults"} {
			if value := answer.Get(layer + "." + gjson.Escape(name)); value.Exists() {
				return value.Str
			}
		}
		return ""
	}, err
}

// A Disk is that of a data node. Below Low free bytes the node takes no new shard, and below Flood no write.
type Disk struct {
	Node                    string
	Total, Free, Low, Flood int64
}

// Disks lists the disks of the data nodes, the one nearest to its limit first.
func (a *Archive) Disks(ctx context.Context) ([]Disk, error) {
	setting, err := a.clusterSettings(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := a.once(ctx, esapi.NodesStatsRequest{NodeID: []string{"data:true"}, Metric: []string{"fs"}})
	var disks []Disk
	for _, node := range answer.Get("nodes").Map() {
		if roles := node.Get(`roles.#(%"data*")#`).Array(); len(roles) == 1 && roles[0].Str == "data_frozen" {
			continue // a cache, which is full by design
		}
		disk := Disk{Node: node.Get("name").Str, Total: node.Get("fs.total.total_in_bytes").Int(), Free: node.Get("fs.total.available_in_bytes").Int()}
		const section = "cluster.routing.allocation.disk."
		disk.Low = reserve(disk.Total, setting(section+"watermark.low"), setting(section+"watermark.low.max_headroom"))
		if setting(section+"threshold_enabled") != "false" {
			disk.Flood = reserve(disk.Total, setting(section+"watermark.flood_stage"), setting(section+"watermark.flood_stage.max_headroom"))
		}
		disks = append(disks, disk)
	}
	slices.SortFunc(disks, func(a, b Disk) int { return int((a.Free - a.Low) - (b.Free - b.Low)) })
	return disks, err
}

// reserve is the free space that a watermark asks for. A watermark is a share that is used, or a size that is free.
func reserve(total int64, watermark, maxHeadroom string) int64 {
	var size config.Bytes
	number, isPercent := strings.CutSuffix(watermark, "%")
	used, err := strconv.ParseFloat(number, 64)
	if err != nil {
		_ = size.UnmarshalText([]byte(watermark))
		return int64(size)
	}
	if isPercent {
		used /= 100
	}
	if size.UnmarshalText([]byte(maxHeadroom)) != nil {
		size = config.Bytes(total)
	}
	return min(total-int64(float64(total)*used), int64(size))
}

// Unreplicated lists the archive's indices of which some shard has fewer than two live copies.
func (a *Archive) Unreplicated(ctx context.Context) ([]string, error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	health, err := a.once(ctx, esapi.ClusterHealthRequest{Level: "indices"})
	var names []string
	for _, index := range append(indices, archival.Index{Name: a.Names().State()}, archival.Index{Name: a.Names().Receipts()}) {
		state := health.Get("indices." + gjson.Escape(index.Name))
		if state.Exists() && state.Get("active_shards").Int() < 2*state.Get("number_of_shards").Int() {
			names = append(names, index.Name)
		}
	}
	return names, err
}

// CheckPrefix fails if a stranger's index has one of the names that every archive needs.
func (a *Archive) CheckPrefix(ctx context.Context) error {
	for _, name := range []string{a.Names().State(), a.Names().Receipts(), a.Names().Context()} {
		found, err := a.metas(ctx, name)
		if err != nil {
			return err
		}
		if len(found) > 0 && found[name].Prefix != a.Names() {
			return usererror.Wrap("use the index "+name, errTaken)
		}
	}
	return nil
}

// A MissingAlias is a plain name that an index does not have.
type MissingAlias struct{ Index, Alias, Reason string }

// MissingAliases lists the indices without their plain alias.
func (a *Archive) MissingAliases(ctx context.Context) (missing []MissingAlias, err error) {
	indices, err := a.Indices(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range indices {
		name := a.Names().Candidates(index.Key)[0]
		if index.Key.Kind == format.KindContextNode {
			continue
		}
		if name.Index != index.Name || name.Plain == "" {
			missing = append(missing, MissingAlias{Index: index.Name, Reason: "its label or type has no plain name of its own"})
			continue
		}
		for _, suffix := range []string{"", format.SchemaSuffix} {
			m := MissingAlias{Index: index.Name + suffix, Alias: name.Plain + suffix}
			if m.Reason, err = a.whyNoAlias(ctx, m.Index, m.Alias); err != nil {
				return nil, err
			} else if m.Reason != "" {
				missing = append(missing, m)
				break
			}
		}
	}
	return missing, nil
}

func (a *Archive) whyNoAlias(ctx context.Context, index, alias string) (string, error) {
	answer, err := a.once(ctx, esapi.IndicesGetAliasRequest{Index: []string{alias}})
	switch {
	case hasStatus(err, http.StatusForbidden):
		return "the login may not manage that name", nil
	case hasStatus(err, http.StatusNotFound):
		return "the name is free, and the next run that writes to the index adds it", nil
	case err != nil || answer.Get(gjson.Escape(index)).Exists():
		return "", err
	}
	return "the name is taken by " + answer.Get("@keys.0").Str, nil
}
