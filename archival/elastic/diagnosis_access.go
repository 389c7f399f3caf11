package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

// A Role is a set of privileges. Its JSON is what the APIs for roles and for API keys take.
type Role struct {
	Cluster []string          `json:"cluster"`
	Indices []IndexPrivileges `json:"indices"`
}

// IndexPrivileges are what a Role may do with some indices and aliases.
type IndexPrivileges struct {
	Names      []string `json:"names"`
	Privileges []string `json:"privileges"`
}

func (r Role) String() string {
	text, _ := json.Marshal(r)
	return string(text)
}

// LeastRole is the least that the calls of this package need for an archive, with what the grants add. A plain alias
// also needs manage on its own name.
func LeastRole(prefix string, grants ...Grant) Role {
	role := Role{
		Cluster: []string{"monitor"}, // the version, health, disks, limits and templates
		Indices: []IndexPrivileges{{Names: []string{prefix + "-*"}, Privileges: []string{
			"manage", // create an index with its aliases, read its mapping, reset its settings, refresh it
			"create", // write documents, and replace records; not delete them
			"read",
		}}},
	}
	for _, grant := range grants {
		role.Cluster = append(role.Cluster, grant.Cluster...)
		role.Indices[0].Privileges = withOthers(role.Indices[0].Privileges, grant.Indices)
	}
	return role
}

// withOthers appends those of more that the list lacks.
func withOthers(list, more []string) []string {
	isListed := func(privilege string) bool { return slices.Contains(list, privilege) }
	return append(list, slices.DeleteFunc(slices.Clone(more), isListed)...)
}

// An OpenSearchRole is a Role in the form that OpenSearch's security plugin takes.
type OpenSearchRole struct {
	Cluster []string           `json:"cluster_permissions"`
	Indices []IndexPermissions `json:"index_permissions"`
}

// IndexPermissions are what an OpenSearchRole may do with some indices and aliases.
type IndexPermissions struct {
	Patterns []string `json:"index_patterns"`
	Actions  []string `json:"allowed_actions"`
}

func (r OpenSearchRole) String() string {
	text, _ := json.Marshal(r)
	return string(text)
}

// LeastOpenSearchRole is LeastRole for OpenSearch, which counts bulk and scroll requests as the cluster's.
func LeastOpenSearchRole(prefix string, grants ...Grant) OpenSearchRole {
	role := OpenSearchRole{
		Cluster: []string{
			"cluster_monitor",
			"indices:data/write/bulk",
			"indices:data/read/scroll*",
			"cluster:admin/opendistro/ism/managedindex/explain", // whether a policy manages an index
		},
		Indices: []IndexPermissions{{Patterns: []string{prefix + "-*"}, Actions: []string{
			"manage",
			"read",
			"indices:data/write/index",
			"indices:data/write/bulk*",
		}}},
	}
	for _, grant := range grants {
		role.Cluster = append(role.Cluster, grant.OpenSearchCluster...)
		role.Indices[0].Actions = withOthers(role.Indices[0].Actions, grant.OpenSearchIndices)
	}
	return role
}

// ErrNoPrivilegeCheck says that the server cannot be asked about privileges.
var ErrNoPrivilegeCheck = errors.New(
	"the server has no API to ask for them, as with OpenSearch, a proxy, or security switched off")

// MissingPrivileges lists what the login lacks of LeastRole.
func (a *Archive) MissingPrivileges(ctx context.Context, grants ...Grant) ([]string, error) {
	role := LeastRole(string(a.Names()), grants...)
	question := object{"cluster": role.Cluster, "index": role.Indices}
	answer, err := a.once(ctx, esapi.SecurityHasPrivilegesRequest{Body: jsonBody(question)})
	switch {
	case hasStatus(err, http.StatusUnauthorized):
		return nil, err
	case errors.As(err, new(*HTTPError)):
		return nil, ErrNoPrivilegeCheck
	case err != nil:
		return nil, err
	case !answer.Get("has_all_requested").Exists():
		return nil, ErrNoPrivilegeCheck
	}

	scopes := answer.Get("index").Map()
	scopes["the cluster"] = answer.Get("cluster")
	var missing []string
	for _, scope := range slices.Sorted(maps.Keys(scopes)) {
		for privilege, granted := range scopes[scope].ForEach {
			if !granted.Bool() {
				missing = append(missing, privilege.Str+" on "+scope)
			}
		}
	}
	return missing, nil
}
