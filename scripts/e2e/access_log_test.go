package e2e

import (
	"path/filepath"
	"testing"

	"github.com/coldgraph/coldgraph/agents/app"
)

func TestCommandsLeaveATrailWithoutKeys(t *testing.T) {
	s, source := newLenderSite(t)
	s.run(exitOK, "audit").says("no such entries")
	s.purge()
	s.run(exitOK, "export", "--subject", ann, "--out", filepath.Join(t.TempDir(), "ann"))
	s.run(exitOK, "find", "--label", "Borrower", "--key", "email="+annsAddress)
	s.run(exitOK, "restore", "--all", "--dry-run")
	s.run(exitOK, "restore", "--from", "2020", "--to", "2020", "--yes")
	s.hold("lawsuit", "--subject", ann)
	s.run(exitRefused, eraseCommand("--subject", ann)...)
	s.run(exitOK, "legal-hold", "release", "lawsuit")
	source.Run(deleteAnn)
	s.erase(exitOK, "--subject", ann)

	const want = "export begun, export done, find done, restore begun, restore done, hold done, " +
		"erase begun, erase refused, release done, erase begun, erase done"
	if got := s.trail("--user", app.Operator(), "--since", "1h"); got != want {
		t.Errorf("the access log is %s", got)
	}
	s.requireNoTrace(annsAddress)
	s.run(exitOK, "audit", "--action", "restore").says(app.Operator(), "1 Jan 2020 to 31 Dec 2020")
	s.run(exitUsage, "audit", "--since", "soon").says("--since")
}
