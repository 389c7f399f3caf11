package e2e

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/coldgraph/coldgraph/archival/runs"
)

// index requires that no fact comes twice, and that the application wrote each.
func (s *soak) index(place string, facts []fact) map[string]fact {
	byUUID := map[string]fact{}
	for _, f := range facts {
		if _, twice := byUUID[f.UUID]; twice || !s.written[f] {
			s.failOn(f.UUID, "%s holds %+v; a duplicate: %v, ever written: %v", place, f, twice, s.written[f])
		}
		byUUID[f.UUID] = f
	}
	return byUUID
}

// observe checks what must hold at any moment, also amid a command, and notes in the model what that command moved.
func (s *soak) observe(by soakCommand) {
	s.awaitTransactions()
	live, deletable := s.index("the source", readGraph(s.source)), s.deletable()
	for uuid, e := range s.entities {
		now, present := live[uuid]
		switch {
		case !present && e.where == inSource:
			if by != soakPurge || !deletable[uuid] {
				s.failOn(uuid, "%s deleted %+v", by, e.fact)
			}
			e.where = purgedAway
			s.deletions++
			s.figures["entities purged"]++
		case present && e.where != inSource:
			if by != soakRestore || e.where == dropped {
				s.failOn(uuid, "%s brought back %+v", by, *e)
			}
			e.where = inSource
			s.figures["entities restored"]++
		}
		if present && now != e.fact {
			s.failOn(uuid, "the source has %+v, and the application wrote %+v", now, e.fact)
		}
	}
	s.observeArchive()
}

func (s *soak) observeArchive() {
	var versions []storedFact
	versions, s.receipts = s.readArchive()
	if len(versions) < s.documents {
		s.t.Fatalf("the archive had %d documents, and has %d", s.documents, len(versions))
	}
	s.documents, s.newest = len(versions), map[string]storedFact{}
	last := map[string]storedFact{}
	for _, v := range versions {
		before, known := last[v.entity]
		// A relationship that takes the id, type and ends of one that the application deleted counts as its edit.
		replaced := known && before.UUID != v.UUID
		switch {
		case !s.written[v.fact]:
			s.failOn(v.UUID, "the archive holds %+v, which was never written", v)
		case replaced && (!v.isLink() || s.entities[before.UUID].where != dropped):
			s.failOn(v.UUID, "one entity holds both %+v and %+v", before, v)
		case known && before.run == v.run && before.revision == v.revision && before.fact != v.fact:
			s.failOn(v.UUID, "nothing says which is newer of %+v and %+v", before, v)
		case s.newest[v.UUID].entity != "" && s.newest[v.UUID].entity != v.entity:
			s.failOn(v.UUID, "the archive holds %s as two entities", v.UUID)
		}
		last[v.entity], s.newest[v.UUID] = v, v
	}
	for uuid, e := range s.entities {
		if e.where == purgedAway && last[s.newest[uuid].entity].fact != e.fact {
			s.failOn(uuid, "%+v is in neither place; the archive has %+v", e.fact, last[s.newest[uuid].entity])
		}
	}
}

// awaitTransactions returns once no transaction of coldgraph's can still change the source.
func (s *soak) awaitTransactions() {
	eventually(s.t, "coldgraph's transactions have ended", func() bool {
		return s.source.Int(`SHOW TRANSACTIONS YIELD metaData, status
			WHERE coalesce(metaData.purge, metaData.restore) IS NOT NULL AND NOT status STARTS WITH 'Terminated' RETURN count(*)`) == 0
	})
}

// checkRest checks what must hold between commands: the books balance, and nothing is left behind.
func (s *soak) checkRest() {
	listed, reported := 0, 0
	for _, receipt := range s.receipts {
		listed += len(receipt.entities())
	}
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
			if reported += int(c.Deleted); c.Due != c.Written+c.Unchanged+c.NotArchivable || c.Seen != c.Deleted+c.Kept+c.Vanished {
				s.t.Fatalf("a report does not balance: %s", record.Body)
			}
		}
	}
	if listed != reported || listed != s.deletions {
		s.t.Fatalf("purges deleted %d entities; receipts list %d, and reports count %d", s.deletions, listed, reported)
	}
	if hidden := s.source.Int("MATCH (n:_ColdgraphPurged) RETURN count(n)"); hidden > 0 {
		s.t.Fatalf("%d nodes are still hidden", hidden)
	}
	s.await(s.start("verify")).expect(0)
	for dir, allowed := range map[string][]string{s.dir: {"coldgraph.yaml"}, s.disk: {"work"}} {
		entries, err := os.ReadDir(dir)
		s.must(err)
		for _, entry := range entries {
			if !slices.Contains(allowed, entry.Name()) {
				s.t.Fatalf("%s was left in %s", entry.Name(), dir)
			}
		}
	}
}

// checkCopied requires the last state of all that is due in the archive.
func (s *soak) checkCopied() {
	for uuid, e := range s.entities {
		due := e.isDue() || (e.isLink() && (s.entities[e.From].isDue() || s.entities[e.To].isDue()))
		if due && e.where == inSource && s.newest[uuid].fact != e.fact {
			s.failOn(uuid, "%+v is due, and the archive has %+v", e.fact, s.newest[uuid])
		}
	}
}

func (s *soak) checkPurged() {
	s.checkCopied()
	for uuid, deletable := range s.deletable() {
		if deletable {
			s.failOn(uuid, "the purge left %+v", s.entities[uuid].fact)
		}
	}
}

// purgedIn returns the purged nodes of a year, or of all for 0, and their purged relationships.
func (s *soak) purgedIn(year int) []*tracked {
	within := func(e *tracked) bool { return e.where == purgedAway && (year == 0 || (e.At != 0 && e.year() == year)) }
	return s.those(func(e *tracked) bool {
		return within(e) || (e.where == purgedAway && e.isLink() && (within(s.entities[e.From]) || within(s.entities[e.To])))
	})
}

// checkView requires that an export or a snapshot of a year shows all that was purged from it, as last written.
func (s *soak) checkView(place string, facts []fact, year int) {
	view := s.index(place, facts)
	for _, e := range s.purgedIn(year) {
		if view[e.UUID] != e.fact {
			s.failOn(e.UUID, "%s has %+v for %+v", place, view[e.UUID], e.fact)
		}
	}
}

// failOn also shows what the archive has of the entity.
func (s *soak) failOn(uuid, format string, args ...any) {
	s.t.Helper()
	versions, _ := s.readArchive()
	for _, v := range versions {
		if v.UUID == uuid {
			s.logf("stored: %s %+v", v.stamp, v.fact)
		}
	}
	s.t.Fatalf(format, args...)
}
