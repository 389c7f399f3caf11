package doctor

import (
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestEveryObstacleToAPurgeIsAFinding(t *testing.T) {
	rights := neo4jdb.Rights{
		Enterprise: true,
		Database:   "neo4j",
		Missing:    neo4jdb.Privileges,
		Denials:    []*usererror.Error{usererror.New("a denial", "revoke it")},
	}
	all := rightsFindings(rights, Fault)
	for _, obstacle := range rights.PurgeObstacles() {
		reported := slices.ContainsFunc(all, func(finding Finding) bool {
			return finding.Status == Fault && finding.Detail+"; "+finding.Hint == obstacle
		})
		if !reported {
			t.Errorf("no fault says %q in %+v", obstacle, all)
		}
	}
}

func TestWhatOnlyDeletingNeedsIsNoFaultOfACopy(t *testing.T) {
	for _, privilege := range neo4jdb.Privileges {
		rights := neo4jdb.Rights{Enterprise: true, Missing: []*neo4jdb.Privilege{privilege}}
		want := Fault
		if privilege.ToChange {
			want = Warning
		}
		all := rightsFindings(rights, Warning)
		if len(all) != 1 || all[0].Status != want {
			t.Errorf("without %s: got %+v", privilege.Grant, all)
		}
	}
}
