package doctor

import (
	"context"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/internal/words"
)

const explainAllocation = "GET _cluster/allocation/explain says why"

func (e *examiner) checkClusterHealth(ctx context.Context, archive *elastic.Archive) findings {
	cluster, err := e.cluster()
	if err != nil {
		return unchecked(err)
	}
	if cluster.Status == "green" {
		return ok("green")
	}
	if err := archive.CheckHealth(ctx); err != nil {
		return faultOrUnchecked(err)
	}
	return warning("the cluster is %s, though every shard of the archive is live", cluster.Status).
		withHint(explainAllocation)
}

// checkDisks compares each data node's free space with its watermarks.
func checkDisks(ctx context.Context, archive *elastic.Archive) findings {
	const hint = "free or add disk space"
	disks, err := archive.Disks(ctx)
	if err != nil {
		return unchecked(err)
	}
	if len(disks) == 0 {
		return found(Unchecked, "no data node reported its disk").withHint("look at GET _cat/allocation")
	}
	for _, disk := range disks {
		if disk.Free < disk.Flood {
			return fault("node %s has %s free, and blocks writes below %s",
				disk.Node, formatBytes(disk.Free), formatBytes(disk.Flood)).withHint(hint)
		}
	}
	fullest := disks[0]
	free := formatBytes(fullest.Free)
	total := formatBytes(fullest.Total)
	if fullest.Free < fullest.Low {
		return warning("node %s has %s free of %s, which is past its low watermark", fullest.Node, free, total).
			withHint(hint)
	}
	return ok("%s free of %s on the fullest node", free, total)
}

func formatBytes(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// checkShardLimit checks that the cluster has room for the indices that the archive may still need.
func (e *examiner) checkShardLimit(ctx context.Context, archive *elastic.Archive) findings {
	const hint = "raise cluster.max_shards_per_node, add a node, or lower elasticsearch.shards"
	cluster, err := e.cluster()
	if err != nil {
		return unchecked(err)
	}
	if cluster.ShardLimit == 0 {
		return ok("%d in use, with no limit", cluster.Shards)
	}
	primariesPerIndex := int64(e.config.Elasticsearch.Shards)
	shardsPerIndex := primariesPerIndex * elastic.ShardCopies(e.config.Elasticsearch.Replicas, cluster)
	existing, _ := archive.Indices(ctx) // checkIndices reports the error.
	newIndices := max(e.maxIndices()-len(existing), 0)
	needed := shardsPerIndex * int64(newIndices)
	room := cluster.ShardLimit - cluster.Shards
	switch {
	case room < shardsPerIndex:
		return fault("%d of %d are in use, which leaves no room for a new label or type",
			cluster.Shards, cluster.ShardLimit).withHint(hint)
	case room < needed:
		return warning("%d of %d are in use, and the graph's labels and types may need %d more",
			cluster.Shards, cluster.ShardLimit, needed).withHint(hint)
	default:
		return ok("%d of %d in use", cluster.Shards, cluster.ShardLimit)
	}
}

// maxIndices is an upper bound on the archive's indices. If Neo4j cannot be asked, it counts only what the rules name.
func (e *examiner) maxIndices() int {
	const inEveryArchive = 2
	var graphLabels, graphTypes int
	if checker, err := e.ruleChecker(); err == nil {
		graphLabels = len(checker.Labels)
		graphTypes = len(checker.Types)
	}
	indices := inEveryArchive + graphTypes
	for _, rule := range e.config.Archive.Rules {
		indices += 1 + len(rule.TakeAlong)
		if rule.Label == config.AnyLabel {
			indices += graphLabels
		}
	}
	return indices
}

func (e *examiner) checkReplicas(ctx context.Context, archive *elastic.Archive) findings {
	cluster, err := e.cluster()
	if err != nil {
		return unchecked(err)
	}
	configured := e.config.Elasticsearch.Replicas
	if err := elastic.CheckReplicas(configured, cluster.Zones); err != nil {
		return foundError(Fault, err)
	}
	copies := elastic.ShardCopies(configured, cluster)
	switch {
	case (cluster.DataNodes == 1 || copies == 1) && e.config.Backup.Repository != "":
		return ok("the archive has one copy, and its backups")
	case cluster.DataNodes == 1:
		return warning("the cluster has one data node, so what is deleted from the source exists on one disk").
			withHint("add a node, or set backup.repository")
	case copies == 1:
		return warning("elasticsearch.replicas is 0, so what is deleted from the source exists on one disk").
			withHint("leave it out, or set backup.repository")
	case copies > cluster.DataNodes:
		return warning("%d data nodes cannot hold %d copies of a shard", cluster.DataNodes, copies).
			withHint("add nodes, or lower elasticsearch.replicas")
	}
	unreplicated, err := archive.Unreplicated(ctx)
	if err != nil {
		return unchecked(err)
	}
	if len(unreplicated) > 0 {
		return warning("a shard has no second copy in %s", words.ShortList(unreplicated)).withHint(explainAllocation)
	}
	return ok("every shard of the archive gets a second copy")
}
