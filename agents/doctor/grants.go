package doctor

import (
	"slices"

	"github.com/coldgraph/coldgraph/archival/elastic"
)

// This file says when the least Elasticsearch role grows. docs/security.md has the same as a table.

// settingGrants lists what the settings make every run need. The doctor prints and checks the role with these.
func (e *examiner) settingGrants() (grants []elastic.Grant) {
	if e.config.Backup.Repository != "" {
		grants = append(grants, elastic.ToBackUp)
	}
	if !e.config.Archive.KeepFor.IsZero() {
		grants = append(grants, elastic.ToRemove)
	}
	return grants
}

// A commandGrant is what only some commands need, which a person may run under another login.
type commandGrant struct {
	commands string
	grants   []elastic.Grant
}

// commandGrants lists those that the settings allow for. The doctor prints a role for each, and checks none.
func (e *examiner) commandGrants() (grants []commandGrant) {
	if e.config.Archive.KeepFor.IsZero() {
		removals := commandGrant{commands: "`erase` and `expire`", grants: []elastic.Grant{elastic.ToRemove}}
		grants = append(grants, removals)
	}
	if e.config.Backup.Repository != "" {
		// It repeats the erasures that an older backup lacks.
		toRestore := []elastic.Grant{elastic.ToRestoreBackups, elastic.ToRemove}
		grants = append(grants, commandGrant{commands: "`backup restore`", grants: toRestore})
	}
	return grants
}

// Roles is one set of privileges, in the form of each server.
type Roles struct {
	Elasticsearch elastic.Role `json:"elasticsearch"`
	// OpenSearch is set only if the archive is known to be there.
	OpenSearch *elastic.OpenSearchRole `json:"opensearch,omitempty"`
}

// CommandRoles is the whole role that some commands need.
type CommandRoles struct {
	Commands string `json:"commands"`
	Roles
}

// rolesWith returns the least role under the settings, with more grants.
func (e *examiner) rolesWith(more ...elastic.Grant) Roles {
	prefix := e.config.Elasticsearch.Prefix
	grants := slices.Concat(e.settingGrants(), more)
	roles := Roles{Elasticsearch: elastic.LeastRole(prefix, grants...)}
	if archive, err := e.archive(); err == nil && archive.Server.IsOpenSearch() {
		roles.OpenSearch = new(elastic.LeastOpenSearchRole(prefix, grants...))
	}
	return roles
}
