package neo4jdb

import (
	"slices"
	"strings"
	"testing"
)

func TestRightsFromTheServersList(t *testing.T) {
	var printed []string
	for _, privilege := range Privileges {
		printed = append(printed, privilege.Command("a.b"))
	}
	admin := []string{
		"GRANT ACCESS ON HOME DATABASE TO $role", "GRANT MATCH {*} ON GRAPH * NODE * TO $role", "GRANT WRITE ON GRAPH * TO $role",
		"GRANT MATCH {*} ON GRAPH * RELATIONSHIP * TO $role",
		"GRANT INDEX MANAGEMENT ON DATABASE * TO $role", "GRANT NAME MANAGEMENT ON DATABASE * TO $role",
	}
	for name, c := range map[string]struct {
		commands         []string
		missing, denials int
	}{
		"what doctor prints":    {printed, 0, 0},
		"an administrator":      {append(slices.Clone(admin), "GRANT TRANSACTION MANAGEMENT (*) ON DATABASE * TO $role"), 0, 0},
		"one user's statements": {append(slices.Clone(admin), "GRANT SHOW TRANSACTION (ann) ON DATABASE * TO $role"), 1, 0},
		"a hidden property":     {append(slices.Clone(printed), "DENY READ {ssn} ON GRAPH * NODE Person TO $role"), 0, 1},
		"one label":             {append(slices.Delete(slices.Clone(printed), 1, 2), "GRANT MATCH {*} ON GRAPH * NODE Order TO $role"), 1, 0},
		"another database":      {strings.Split(strings.ReplaceAll(strings.Join(printed, "\n"), "a.b", "axb"), "\n"), len(Privileges), 0},
	} {
		if got := rightsFrom(c.commands, "a.b"); len(got.Missing) != c.missing || len(got.Denials) != c.denials {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
