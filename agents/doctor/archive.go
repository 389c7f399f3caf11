package doctor

import (
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/elastic"
	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/config"
)

func (v *visit) archiveChecks() []check {
	connected := func(name string, run func(context.Context, *elastic.Archive) findings) check {
		return check{"Elasticsearch", name, []string{"elasticsearch"}, with(v.archive, errNoArchive, run)}
	}
	return []check{
		{"Elasticsearch", "login", []string{"elasticsearch"}, v.checkArchiveLogin},
		connected("version", func(_ context.Context, a *elastic.Archive) findings {
			return version(a.Server, a.Server.Tested(), elastic.TestedVersions)
		}),
		connected("privileges", v.checkRole),
		connected("health", v.checkHealth),
		connected("disk", checkDisk),
		connected("shards", v.checkShards),
		connected("replicas", v.checkReplicas),
		connected("indices", checkIndices),
		connected("source", v.checkStore),
		connected("aliases", v.checkAliases),
	}
}

func (v *visit) checkArchiveLogin(context.Context) findings {
	if _, err := v.archive(); err != nil {
		return foundError(Fault, err)
	}
	settings, login := v.Config.Elasticsearch, "without a login"
	if settings.APIKey != "" {
		login = "with an API key"
	} else if settings.User != "" {
		login = "as " + settings.User
	}
	return ok("%s, %s", strings.Join(settings.URL, ", "), login)
}

func (v *visit) checkRole(ctx context.Context, a *elastic.Archive) findings {
	missing, err := a.MissingPrivileges(ctx)
	switch settings := v.Config.Elasticsearch; {
	case errors.Is(err, elastic.ErrNoPrivilegeCheck) && settings.User == "" && settings.APIKey == "":
		return warning("security is off, so all who reach the server can read and delete the archive").
			withHint("switch it on, or keep the port private")
	case errors.Is(err, elastic.ErrNoPrivilegeCheck):
		return found(Unchecked, "%v", err).
			withHint("compare the login's with the role below")
	case err != nil:
		return unchecked(err)
	case len(missing) > 0:
		return fault("the login lacks %s", strings.Join(missing, ", ")).
			withHint("give it the role below")
	}
	return ok("the login has all that is needed")
}

// faultUnlessUnanswered is for a call whose error is the finding, unless the server did not get to answer it.
func faultUnlessUnanswered(err error) findings {
	if errors.Is(err, errOutOfTime) || elastic.Transient(err) || errors.As(err, new(*elastic.RefusalError)) {
		return unchecked(err)
	}
	return foundError(Fault, err)
}

func (v *visit) checkHealth(ctx context.Context, a *elastic.Archive) findings {
	cluster, err := v.cluster()
	if err != nil {
		return unchecked(err)
	}
	if cluster.Status == "green" {
		return ok("green")
	}
	if err := a.CheckHealth(ctx); err != nil {
		return faultUnlessUnanswered(err)
	}
	return warning("the cluster is %s, though every shard of the archive is live", cluster.Status).
		withHint("GET _cluster/allocation/explain says why")
}

func checkDisk(ctx context.Context, a *elastic.Archive) findings {
	disks, err := a.Disks(ctx)
	if err != nil {
		return unchecked(err)
	} else if len(disks) == 0 {
		return found(Unchecked, "no data node reported its disk").
			withHint("look at GET _cat/allocation")
	}
	size := func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
	for _, disk := range disks {
		if disk.Free < disk.Flood {
			return fault("node %s has %s free, and blocks writes below %s", disk.Node, size(disk.Free), size(disk.Flood)).
				withHint("free or add disk space")
		}
	}
	fullest := disks[0]
	if fullest.Free < fullest.Low {
		return warning("node %s has %s free of %s, which is past its low watermark", fullest.Node, size(fullest.Free), size(fullest.Total)).
			withHint("free or add disk space")
	}
	return ok("%s free of %s on the fullest node", size(fullest.Free), size(fullest.Total))
}

func (v *visit) checkShards(ctx context.Context, a *elastic.Archive) findings {
	cluster, err := v.cluster()
	if err != nil {
		return unchecked(err)
	}
	if cluster.ShardLimit == 0 {
		return ok("%d in use, with no limit", cluster.Shards)
	}
	const mend = "raise cluster.max_shards_per_node, add a node, or lower elasticsearch.shards"
	each := int64(v.Config.Elasticsearch.Shards+1) * min(cluster.DataNodes, 2) // with its schema index and their replicas
	existing, _ := a.Indices(ctx)                                              // another check reports the error
	room, needed := cluster.ShardLimit-cluster.Shards, each*int64(max(v.mostIndices()-len(existing), 0))
	switch {
	case room < each:
		return fault("%d of %d are in use, which leaves no room for a new label or type",
			cluster.Shards, cluster.ShardLimit).withHint(mend)
	case room < needed:
		return warning("%d of %d are in use, and the graph's labels and types may need %d more",
			cluster.Shards, cluster.ShardLimit, needed).withHint(mend)
	}
	return ok("%d of %d in use", cluster.Shards, cluster.ShardLimit)
}

// mostIndices is an upper bound on the labels and types that get an index, with two for those that every archive has.
func (v *visit) mostIndices() int {
	labels, types := 0, 0
	bench, err := v.bench()
	if err == nil {
		types = len(bench.Types)
	}
	for _, rule := range v.Config.Archive.Rules {
		if labels += 1 + len(rule.TakeAlong); rule.Label == config.AnyLabel && err == nil {
			labels += len(bench.Labels)
		}
	}
	return labels + types + 2
}

func (v *visit) checkReplicas(ctx context.Context, a *elastic.Archive) findings {
	cluster, err := v.cluster()
	if err != nil {
		return unchecked(err)
	}
	if cluster.DataNodes < 2 {
		return warning("the cluster has one data node, so what is deleted from the source exists on one disk").
			withHint("add a node, or back up the indices %s-*", a.Names())
	}
	single, err := a.Unreplicated(ctx)
	switch {
	case err != nil:
		return unchecked(err)
	case len(single) > 0:
		return warning("a shard has no second copy in %s", few(single)).
			withHint("GET _cluster/allocation/explain says why")
	}
	return ok("every shard of the archive gets a second copy")
}

func checkIndices(ctx context.Context, a *elastic.Archive) findings {
	if err := a.CheckPrefix(ctx); err != nil {
		return faultUnlessUnanswered(err)
	}
	lost, err := a.LostIndices(ctx)
	switch {
	case err != nil:
		return faultUnlessUnanswered(err)
	case len(lost) > 0:
		return fault("the archive has lost %s", few(lost)).
			withHint("restore that from a backup, and see `coldgraph verify` for the runs and dates affected")
	}
	return ok("none is lost under the prefix %s", a.Names())
}

func (v *visit) checkStore(ctx context.Context, a *elastic.Archive) findings {
	source, err := v.source()
	if err != nil {
		return unchecked(errNoSource)
	}
	err = runs.Job{Source: source, Archive: a}.CheckSource(ctx)
	if refusal, refused := errors.AsType[*archival.Refusal](err); refused {
		return foundRefusal(refusal)
	} else if err != nil {
		return unchecked(err)
	}
	return ok("the archive is new, or belongs to this source")
}

func (v *visit) checkAliases(ctx context.Context, a *elastic.Archive) (all findings) {
	if !v.Config.Elasticsearch.PlainAliases {
		return ok("plain aliases are off")
	}
	missing, err := a.MissingAliases(ctx)
	if err != nil {
		return unchecked(err)
	}
	for _, m := range missing {
		all = append(all, warning("%s has no %s: %s", m.Index, strings.TrimSpace("plain alias "+m.Alias), m.Reason).
			withHint("use the full name")...)
	}
	if all == nil {
		return ok("no plain alias is missing")
	}
	return all
}
