package elastic

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/config"
)

// A Cluster is the state of the whole cluster, as far as it bears on an archive.
type Cluster struct {
	Status             string // green, yellow or red
	DataNodes          int64
	Shards, ShardLimit int64 // with replicas; a limit of 0 is none
	Zones              int   // the copies of a shard must be a multiple of this
}

// Cluster reads the cluster's health and its budget of shards.
func (a *Archive) Cluster(ctx context.Context) (Cluster, error) {
	health, err := a.once(ctx, esapi.ClusterHealthRequest{})
	if err != nil {
		return Cluster{}, err
	}
	cluster := Cluster{Status: health.Get("status").Str, DataNodes: health.Get("number_of_data_nodes").Int()}
	for _, state := range []string{"active_shards", "initializing_shards", "unassigned_shards"} {
		cluster.Shards += health.Get(state).Int()
	}
	settings, err := a.readClusterSettings(ctx)
	if err != nil {
		return cluster, err
	}
	perNode := gjson.Parse(settings.value("cluster.max_shards_per_node")).Int()
	cluster.ShardLimit = cluster.DataNodes * max(perNode, 0)
	cluster.Zones = settings.zones()
	return cluster, nil
}

// clusterSettings are the server's answer with all layers of its settings.
type clusterSettings struct{ answer gjson.Result }

func (a *Archive) readClusterSettings(ctx context.Context) (clusterSettings, error) {
	answer, err := a.once(ctx, esapi.ClusterGetSettingsRequest{IncludeDefaults: new(true), FlatSettings: new(true)})
	return clusterSettings{answer}, err
}

// inForce returns the value from the topmost layer that has the setting.
func (s clusterSettings) inForce(name string) gjson.Result {
	for _, layer := range []string{"transient", "persistent", "defaults"} {
		if value := s.answer.Get(layer + "." + gjson.Escape(name)); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// value returns the value that is in force, or "" if the server has no such setting.
func (s clusterSettings) value(name string) string { return s.inForce(name).Str }

// list returns the items of a setting, which the server shows as it was written: as a list, or as text with commas.
func (s clusterSettings) list(name string) []string {
	var items []string
	for _, value := range s.inForce(name).Array() {
		for item := range strings.SplitSeq(value.Str, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// A Disk is that of a data node. All figures are bytes.
type Disk struct {
	Node  string
	Total int64
	Free  int64
	Low   int64 // with less than this free, the node takes no new shard
	Flood int64 // with less than this free, the node takes no write
}

// Disks lists the disks of the data nodes, the one nearest to its limit first.
func (a *Archive) Disks(ctx context.Context) ([]Disk, error) {
	settings, err := a.readClusterSettings(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := a.once(ctx, esapi.NodesStatsRequest{NodeID: []string{"data:true"}, Metric: []string{"fs"}})
	if err != nil {
		return nil, err
	}
	var disks []Disk
	for _, node := range answer.Get("nodes").Map() {
		dataRoles := node.Get(`roles.#(%"data*")#`).Array()
		if len(dataRoles) == 1 && dataRoles[0].Str == "data_frozen" {
			continue // its disk is a cache, which is full by design
		}
		disks = append(disks, diskOf(node, settings))
	}
	slices.SortFunc(disks, func(a, b Disk) int { return cmp.Compare(a.Free-a.Low, b.Free-b.Low) })
	return disks, nil
}

func diskOf(node gjson.Result, settings clusterSettings) Disk {
	const section = "cluster.routing.allocation.disk."
	disk := Disk{
		Node:  node.Get("name").Str,
		Total: node.Get("fs.total.total_in_bytes").Int(),
		Free:  node.Get("fs.total.available_in_bytes").Int(),
	}
	reserveFor := func(watermark string) int64 {
		name := section + "watermark." + watermark
		return watermarkReserve(disk.Total, settings.value(name), settings.value(name+".max_headroom"))
	}
	disk.Low = reserveFor("low")
	if settings.value(section+"threshold_enabled") != "false" {
		disk.Flood = reserveFor("flood_stage")
	}
	return disk
}

// watermarkReserve is the free space that a watermark asks for. A watermark is either a size that must stay free
// ("50gb"), or a share that may be used ("85%", "0.85"). maxHeadroom, if it is a size, caps what a share asks for.
func watermarkReserve(total int64, watermark, maxHeadroom string) int64 {
	number, isPercent := strings.CutSuffix(watermark, "%")
	usedShare, err := strconv.ParseFloat(number, 64)
	if err != nil {
		var free config.Bytes
		_ = free.UnmarshalText([]byte(watermark)) // one that cannot be read asks for nothing
		return int64(free)
	}
	if isPercent {
		usedShare /= 100
	}
	var headroom config.Bytes
	if err := headroom.UnmarshalText([]byte(maxHeadroom)); err != nil {
		headroom = config.Bytes(total)
	}
	return min(total-int64(float64(total)*usedShare), int64(headroom))
}
