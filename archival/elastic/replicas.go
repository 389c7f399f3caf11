package elastic

import (
	"context"
	"fmt"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

const (
	replicasSetting   = "index.number_of_replicas"
	autoExpandSetting = "index.auto_expand_replicas"

	// usualZones is what a cluster that demands copies nearly always has, as with AWS's Multi-AZ with Standby.
	usualZones = 3
)

// replicaSettings gives an index the configured replicas. If none are, it gives a copy to each zone of a cluster that
// demands that, and otherwise a replica wherever there is a second node.
func replicaSettings(configured *int, zones int) object {
	switch {
	case configured != nil:
		return object{replicasSetting: *configured, autoExpandSetting: false}
	case zones > 1:
		return object{replicasSetting: zones - 1, autoExpandSetting: false}
	}
	return object{autoExpandSetting: "0-1"}
}

// ShardCopies counts the primary and the replicas that each shard of a new index gets in a cluster.
func ShardCopies(configured *int, cluster Cluster) int64 {
	if replicas, isFixed := replicaSettings(configured, cluster.Zones)[replicasSetting].(int); isFixed {
		return int64(replicas) + 1
	}
	return min(cluster.DataNodes, 2)
}

// CheckReplicas fails if a cluster with so many zones would refuse the configured replicas.
func CheckReplicas(configured *int, zones int) error {
	if configured == nil || zones <= 1 || (*configured+1)%zones == 0 {
		return nil
	}
	cause := fmt.Sprintf("the cluster demands a multiple of %d copies, and elasticsearch.replicas is %d",
		zones, *configured)
	return usererror.New(cause, fmt.Sprintf("set it to %d, or leave it out", zones-1))
}

// readZones returns 1 if the login may not see the cluster's settings.
func (a *Archive) readZones(ctx context.Context) (int, error) {
	var settings clusterSettings
	err := withRetries(ctx, func() (err error) {
		settings, err = a.readClusterSettings(ctx)
		return err
	})
	if err != nil && !isDenied(err) {
		return 0, usererror.Wrap("read the cluster's settings", err)
	}
	return settings.zones(), nil
}

// zones is the number of which OpenSearch demands a multiple as the copies of a shard. It is 1 without such a demand.
func (s clusterSettings) zones() int {
	const section = "cluster.routing.allocation.awareness."
	zones := 1
	if s.value(section+"balance") != "true" {
		return zones
	}
	for _, attribute := range s.list(section + "attributes") {
		zones = max(zones, len(s.list(section+"force."+attribute+".values")))
	}
	return zones
}
