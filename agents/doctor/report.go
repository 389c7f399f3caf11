package doctor

import (
	"cmp"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

// A Report holds the findings, always in the same order, and the least privileges that the logins need.
type Report struct {
	Findings   []Finding  `json:"findings"`
	Privileges Privileges `json:"privileges"`
}

// Privileges are what an administrator must grant: a role in Elasticsearch, and Cypher commands for Neo4j.
type Privileges struct {
	Roles
	// ForCommands has the roles of the commands that need more.
	ForCommands   []CommandRoles `json:"for_commands,omitempty"`
	Neo4jToCopy   []string       `json:"neo4j_to_copy"`
	Neo4jToChange []string       `json:"neo4j_to_delete_and_restore"`
}

// Count returns how many findings have a status.
func (r *Report) Count(status Status) int64 {
	var count int64
	for _, finding := range r.Findings {
		if finding.Status == status {
			count++
		}
	}
	return count
}

func (e *examiner) leastPrivileges() Privileges {
	database := cmp.Or(e.config.Neo4j.Database, "neo4j")
	if source, err := e.source(); err == nil {
		database = source.Name
	}
	least := Privileges{Roles: e.rolesWith()}
	for _, needed := range e.commandGrants() {
		roles := CommandRoles{Commands: needed.commands, Roles: e.rolesWith(needed.grants...)}
		least.ForCommands = append(least.ForCommands, roles)
	}
	for _, privilege := range neo4jdb.Privileges {
		if privilege.ToChange {
			least.Neo4jToChange = append(least.Neo4jToChange, privilege.Command(database))
		} else {
			least.Neo4jToCopy = append(least.Neo4jToCopy, privilege.Command(database))
		}
	}
	return least
}
