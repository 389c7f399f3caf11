package elastic

// A Grant is what one setting or command needs beyond the least role. Its index privileges are for the archive's
// indices.
type Grant struct {
	Cluster, Indices                     []string
	OpenSearchCluster, OpenSearchIndices []string
}

// The grants. Package doctor says which setting or command needs each.
var (
	// ToBackUp names the action that deletes a snapshot, because the only privilege with it is manage on the cluster.
	ToBackUp = Grant{
		Cluster: []string{"create_snapshot", "cluster:admin/snapshot/delete"},
		OpenSearchCluster: []string{
			"cluster:admin/repository/get",
			"cluster:admin/snapshot/get",
			"cluster:admin/snapshot/create",
			"cluster:admin/snapshot/delete",
		},
	}
	// ToRemove is for erasure and expiry. The least role's manage already allows for the flushes and merges.
	ToRemove = Grant{Indices: []string{"delete"}, OpenSearchIndices: []string{"indices:data/write/delete"}}
	// ToRestoreBackups adds to ToBackUp.
	ToRestoreBackups = Grant{
		Cluster:           []string{"cluster:admin/snapshot/restore"},
		OpenSearchCluster: []string{"cluster:admin/snapshot/restore"},
	}
)
