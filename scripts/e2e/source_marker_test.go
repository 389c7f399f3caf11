package e2e

import (
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

func TestAStagingCopyIsRefused(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	production := s.useSource(testbed.StartNeo4j(t, nil))
	fillEvents(production)
	original := production.Fingerprint()
	staging := production.Clone()
	staging.Run("MATCH (e:Event) SET e.masked = true")
	run := s.purge().Run.String()

	documents := s.archive.Count(s.archive.Prefix + "-*")
	onStaging := s.withEnv("COLDGRAPH_NEO4J_URL", staging.URL)
	onStaging.run(exitRefused, "archive").says("staging copy", "--rewound")
	onStaging.run(exitRefused, "restore", "--all", "--yes").says("staging copy")
	onStaging.run(exitOK, "plan").says("marker REFUSES")
	if now := s.archive.Count(s.archive.Prefix + "-*"); now != documents {
		t.Errorf("%d documents became %d", documents, now)
	}
	s.restore(exitOK, 30, 30, "--run", run)
	requireGraph(t, production, original)
}

// The first event is restored, edited and then deleted by the application, all before the backup.
func TestGoingBackRevivesNothingThatTheApplicationDeleted(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	production := s.useSource(testbed.StartNeo4j(t, nil))
	production.Run("CREATE (:Event {uuid: 1, at: date('2019-01-01')})")
	s.purge()
	s.restore(exitOK, 1, 0, "--all")
	production.Run("MATCH (e:Event) SET e.edited = true CREATE (:Event {uuid: 2, at: date('2019-01-01')})")
	s.purge() // The first is held, and only copied.
	production.Run("MATCH (e:Event) DELETE e CREATE (:Event {uuid: 3, at: date('2019-01-01')})")
	backup := production.Clone()
	s.purge()

	s.useSource(backup)
	s.run(exitOK, "archive", "--rewound")
	s.restore(exitOK, 1, 0, "--all")
	requireCount(t, backup, "(e:Event) WHERE e.uuid IN [2, 3]", 2)
}

func TestTheSourceGoesBackToABackup(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, eventSettings)
	production := s.useSource(testbed.StartNeo4j(t, nil))
	fillEvents(production)
	production.Run("MATCH (e:Event) WHERE e.uuid <= 10 SET e.at = date('2019-01-01')")
	original := production.Fingerprint()
	s.purge("--before", "2020")
	backup := production.Clone()
	// The backup lacks all of this: a purge of 2020, and a restore of both years.
	s.purge()
	s.restore(exitOK, 30, 30, "--all", "--hold", "0")

	s.useSource(backup)
	s.run(exitRefused, "archive").says("went back to a backup")
	s.run(exitOK, "plan", "--rewound").says("marker passes")
	got := s.restore(exitOK, 10, 10, "--all", "--hold", "0", "--rewound")
	if got.Nodes.Live != 20 || got.Relationships.Live != 20 {
		t.Errorf("%+v", got)
	}
	requireGraph(t, backup, original)
	s.run(exitOK, "verify")
	s.purgeUnchanged(30, 30)
	s.requireArchived(30, 30)
	s.restore(exitOK, 30, 30, "--all")
	requireGraph(t, backup, original)
	s.withEnv("COLDGRAPH_NEO4J_URL", production.URL).run(exitRefused, "archive")
}
