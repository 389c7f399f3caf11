package doctor

import (
	"slices"
	"testing"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

func TestEveryObstacleToAPurgeIsAFinding(t *testing.T) {
	rights := neo4jdb.Rights{
		Enterprise: true, Database: "neo4j", Missing: neo4jdb.Privileges,
		Denials: []*usererror.Error{usererror.New("a denial", "revoke it")},
	}
	all := judgeRights(rights, Fault)
	for _, obstacle := range rights.PurgeObstacles() {
		saysIt := func(f Finding) bool { return f.Status == Fault && f.Detail+"; "+f.Mend == obstacle }
		if !slices.ContainsFunc(all, saysIt) {
			t.Errorf("no fault says %q in %+v", obstacle, all)
		}
	}
}

func TestWhatOnlyDeletingNeedsIsNoFaultOfACopy(t *testing.T) {
	for _, privilege := range neo4jdb.Privileges {
		all := judgeRights(neo4jdb.Rights{Enterprise: true, Missing: []*neo4jdb.Privilege{privilege}}, Warning)
		if len(all) != 1 || (all[0].Status == Warning) != privilege.ToChange {
			t.Errorf("without %s: got %+v", privilege.Grant, all)
		}
	}
}
