package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// byUUID indexes what was read somewhere. It requires that no entity comes twice, and that the application wrote each
// state.
func (s *soak) byUUID(readFrom string, states []entityState) map[string]entityState {
	byUUID := map[string]entityState{}
	for _, state := range states {
		_, twice := byUUID[state.UUID]
		written := s.written[state]
		if twice || !written {
			s.failOn(state.UUID, "%s holds %+v; a duplicate: %v, ever written: %v", readFrom, state, twice, written)
		}
		byUUID[state.UUID] = state
	}
	return byUUID
}

// observe checks what must hold at any moment, also amid a command, and notes in the model what that command moved.
func (s *soak) observe(by soakCommand) {
	s.observeSource(by)
	s.observeArchive()
}

func (s *soak) observeSource(by soakCommand) {
	s.awaitTransactions()
	live := s.byUUID("the source", readGraph(s.source))
	deletable := s.deletable()
	for uuid, e := range s.entities {
		now, present := live[uuid]
		switch {
		case !present && e.where == inSource:
			if by != soakPurge || !deletable[uuid] {
				s.failOn(uuid, "%s deleted %+v", by, e.entityState)
			}
			e.where = onlyInArchive
			s.deletions++
			s.statistics["entities purged"]++
		case present && e.where != inSource:
			if by != soakRestore || e.where != onlyInArchive {
				s.failOn(uuid, "%s brought back %+v", by, *e)
			}
			e.where = inSource
			s.statistics["entities restored"]++
		}
		if present && now != e.entityState {
			s.failOn(uuid, "the source has %+v, and the application wrote %+v", now, e.entityState)
		}
	}
}

// observeArchive reads the archive. It requires that no document is lost, that the versions of each entity belong
// together, and that the last state of every purged entity is its newest version.
func (s *soak) observeArchive() {
	versions, receipts := s.readArchive()
	s.receipts = receipts
	s.observeDocuments(versions)
	s.newest = map[string]storedVersion{}
	last := map[string]storedVersion{} // by the archive's name for the entity
	for _, v := range versions {
		before, known := last[v.entity]
		// A relationship that takes the id, type and ends of one that the application deleted counts as its edit.
		replaced := known && before.UUID != v.UUID
		switch {
		case !s.written[v.entityState]:
			s.failOn(v.UUID, "the archive holds %+v, which was never written", v)
		case replaced && (!v.isRelationship() || s.entities[before.UUID].where != deletedByApplication):
			s.failOn(v.UUID, "one entity holds both %+v and %+v", before, v)
		case known && before.run == v.run && before.revision == v.revision && before.entityState != v.entityState:
			s.failOn(v.UUID, "nothing says which is newer of %+v and %+v", before, v)
		case s.newest[v.UUID].entity != "" && s.newest[v.UUID].entity != v.entity:
			s.failOn(v.UUID, "the archive holds %s as two entities", v.UUID)
		}
		last[v.entity] = v
		s.newest[v.UUID] = v
	}
	for uuid, e := range s.entities {
		stored := last[s.newest[uuid].entity]
		if e.where != onlyInArchive || stored.entityState == e.entityState {
			continue
		}
		if s.mayLose == nil || !s.mayLose(e.entityState) {
			s.failOn(uuid, "%+v is in neither place; the archive has %+v", e.entityState, stored)
		}
		e.where = removedFromArchive
		s.statistics["purged entities erased or expired"]++
	}
}

// observeDocuments requires that the archive has all documents that it had, but for those that a removal may take.
func (s *soak) observeDocuments(versions []storedVersion) {
	documents := map[entityState]int{}
	for _, v := range versions {
		documents[v.entityState]++
	}
	for state, had := range s.documents {
		if documents[state] < had && (s.mayLose == nil || !s.mayLose(state)) {
			s.failOn(state.UUID, "the archive had %d documents of %+v, and has %d", had, state, documents[state])
		}
	}
	s.documents = documents
}

// awaitTransactions returns once no transaction of coldgraph's can still change the source.
func (s *soak) awaitTransactions() {
	eventually(s.t, "coldgraph's transactions have ended", func() bool {
		return s.source.Int(`SHOW TRANSACTIONS YIELD metaData, status
			WHERE coalesce(metaData.purge, metaData.restore) IS NOT NULL AND NOT status STARTS WITH 'Terminated'
			RETURN count(*)`) == 0
	})
}

// checkBetweenCommands requires that the counts of deletions agree, that the archive verifies, and that nothing is left
// behind.
func (s *soak) checkBetweenCommands() {
	listed := 0
	for _, receipt := range s.receipts {
		listed += receipt.count()
	}
	deleted, putBack := s.checkReports()
	if s.recount {
		s.deletions = deleted
		s.recount = false
	}
	if listed != deleted+putBack || deleted != s.deletions {
		s.t.Fatalf("purges deleted %d entities; receipts list %d, and reports count %d and %d put back",
			s.deletions, listed, deleted, putBack)
	}
	if hidden := hiddenNodes(s.source); hidden > 0 {
		s.t.Fatalf("%d nodes are still hidden", hidden)
	}
	s.checkHolders()
	s.await(s.start("verify")).expect(exitOK)
	s.checkHoldsOnly(s.dir, "coldgraph.yaml")
	s.checkHoldsOnly(s.disk, "work")
}

// checkHolders requires what lets a run know the holder of an id: a run, a revision and an id name one version; no
// purged version has an ending; and the newest version of what the source has is neither purged nor ended.
func (s *soak) checkHolders() {
	versions, receipts := s.readArchive()
	names := map[string]bool{}
	for _, v := range versions {
		name := fmt.Sprintln(v.isRelationship(), v.run, v.revision, v.id)
		isPurged := slices.ContainsFunc(receipts, func(r storedReceipt) bool { return r.lists(v) })
		isHolder := v == s.newest[v.UUID] && s.entities[v.UUID].where == inSource
		switch {
		case names[name]:
			s.failOn(v.UUID, "another version has the run, the revision and the id of %+v", v)
		case isPurged && v.ending != "":
			s.failOn(v.UUID, "%+v is both purged and ended", v)
		case isHolder && (isPurged || v.ending != ""):
			s.failOn(v.UUID, "the source has %+v, and the archive takes it for gone", v)
		}
		names[name] = true
	}
}

// checkReports requires that no run is unfinished and that each report adds up. It returns their sums.
func (s *soak) checkReports() (deleted, putBack int) {
	for _, record := range searchAll[struct{ Body json.RawMessage }](s, "-state*") {
		var state struct {
			runs.Report
			Run, Restore any
			LastRun      string `json:"last_run"`
		}
		_ = json.Unmarshal(record.Body, &state) // other records have other shapes
		if state.LastRun != "" && (state.Run != nil || state.Restore != nil) {
			s.t.Fatalf("a command that succeeded is still unfinished: %s", record.Body)
		}
		for _, c := range []runs.Counts{state.Nodes, state.Relationships} {
			deleted += int(c.Deleted)
			putBack += int(c.PutBack)
			if c.Due != c.Written+c.Unchanged+c.NotArchivable+c.Expired || c.Seen != c.Deleted+c.Kept+c.Vanished {
				s.t.Fatalf("a report does not balance: %s", record.Body)
			}
		}
	}
	return deleted, putBack
}

func (s *soak) checkHoldsOnly(dir, allowed string) {
	entries, err := os.ReadDir(dir)
	must(s.t, err)
	for _, entry := range entries {
		if entry.Name() != allowed {
			s.t.Fatalf("%s was left in %s", entry.Name(), dir)
		}
	}
}

// checkCopied requires the last state of all that is due in the archive. After an expiry, a copy passes over old data.
func (s *soak) checkCopied() {
	for uuid, e := range s.entities {
		due := e.isDue() || (e.isRelationship() && (s.entities[e.From].isDue() || s.entities[e.To].isDue()))
		passedOver := s.hasExpired && s.touchesOldData(e.entityState)
		if due && !passedOver && e.where == inSource && s.newest[uuid].entityState != e.entityState {
			s.failOn(uuid, "%+v is due, and the archive has %+v", e.entityState, s.newest[uuid])
		}
	}
}

func (s *soak) checkPurged() {
	s.checkCopied()
	for uuid, deletable := range s.deletable() {
		if deletable {
			s.failOn(uuid, "the purge left %+v", s.entities[uuid].entityState)
		}
	}
}

func (s *soak) checkRestored(wanted []*modelEntity) {
	for _, e := range wanted {
		if e.where != inSource && !s.lostAnEnd(e) {
			s.failOn(e.UUID, "the restore left out %+v", e.entityState)
		}
	}
}

func (s *soak) checkAndTerminateSnapshot(create *process) {
	built := decode[snapshot.Snapshot](create)
	s.checkView("the snapshot", readGraph(testbed.Connect(s.t, built.BoltURL, built.Password)), allYears)
	s.snapshot(snapshot.Terminated, "terminate", "soak")
	s.requireSnapshots(0)
	if left, _ := os.ReadDir(filepath.Join(s.disk, "work")); len(left) > 0 {
		s.t.Fatalf("%v was left in work_dir", left)
	}
}

// checkView requires that an export or a snapshot of a year shows all that was purged from it, as last written.
func (s *soak) checkView(readFrom string, states []entityState, year int) {
	view := s.byUUID(readFrom, states)
	for _, e := range s.purgedIn(year) {
		if view[e.UUID] != e.entityState {
			s.failOn(e.UUID, "%s has %+v for %+v", readFrom, view[e.UUID], e.entityState)
		}
	}
}

// failOn fails the test, and first logs what the model and the archive have of the entity, and of its ends.
func (s *soak) failOn(uuid, format string, args ...any) {
	s.t.Helper()
	versions, receipts := s.readArchive()
	for _, e := range s.filter(func(e *modelEntity) bool { return s.isOrEnds(e, uuid) }) {
		s.logf("model: %+v", *e)
		for _, v := range versions {
			if v.UUID != e.UUID {
				continue
			}
			s.logf("stored: %s %+v", v.header, v.entityState)
			for _, receipt := range receipts {
				if receipt.lists(v) {
					s.logf("that is in a receipt of %s", receipt.Run)
				}
			}
		}
	}
	s.t.Fatalf(format, args...)
}
