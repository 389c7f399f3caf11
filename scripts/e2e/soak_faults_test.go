package e2e

import (
	"os"
	"slices"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A soakFault is injected into one of some commands, as it sends one of some kinds of message.
type soakFault struct {
	name     string
	commands []soakCommand
	messages []testbed.Message
	inject   func(*soak, *injection)
	mayFail  bool // the command may fail; through any other fault it must succeed
}

// in returns the fault for some commands.
func (f soakFault) in(commands ...soakCommand) soakFault {
	f.commands = commands
	return f
}

// at narrows the fault to some kinds of message.
func (f soakFault) at(messages ...testbed.Message) soakFault {
	f.messages = messages
	return f
}

// The commands and messages that several faults share. A seed picks from them by position, so their order matters.
var (
	sourceWriters  = []soakCommand{soakPurge, soakRestore}
	archiveWriters = []soakCommand{soakCopy, soakPurge, soakRestore}
	quickCommands  = []soakCommand{soakCopy, soakPurge, soakRestore, soakExport, soakVerify}
	removals       = []soakCommand{soakErase, soakExpire}
	backupCommands = []soakCommand{soakBackUp, soakRecover}

	neo4jMessages  = []testbed.Message{testbed.Statement, testbed.Commit}
	archiveWrites  = []testbed.Message{testbed.Bulk, testbed.Save}
	allWrites      = []testbed.Message{testbed.Bulk, testbed.Save, testbed.Commit}
	searchMessages = []testbed.Message{testbed.Bulk, testbed.Search, testbed.Scroll, testbed.Save, testbed.Request}
	allMessages    = slices.Concat(neo4jMessages, searchMessages)
)

// The faults through which a command must succeed.
var (
	neo4jAway   = mustSurvive("Neo4j away", outage(neo4jMessages)).at(neo4jMessages...)
	searchAway  = mustSurvive("Elasticsearch away", outage(searchMessages)).at(searchMessages...)
	requestLost = mustSurvive("request lost", burstOf(testbed.LoseRequest))
	answerLost  = mustSurvive("answer lost", burstOf(testbed.LoseAnswer))
	throttled   = mustSurvive("429 for requests", burstOf(testbed.Throttle)).at(searchMessages...)
	itemsDenied = mustSurvive("429 for items", burstOf(testbed.ThrottleItems)).at(testbed.Bulk)
	scrollLost  = mustSurvive("scroll lost", burstOf(testbed.LoseScroll)).at(testbed.Scroll)
)

// The faults after which a command may have to be run again.
var (
	killed          = mayFailIn("kill -9", (*soak).kill)
	paused          = mayFailIn("paused past the lease", (*soak).pause)
	commitHeld      = mayFailIn("commit held", (*soak).holdCommit).at(testbed.Commit)
	searchFull      = mayFailIn("Elasticsearch full", (*soak).floodArchive).at(allWrites...)
	diskFull        = mayFailIn("disk full", (*soak).fillDisk)
	neo4jRestarted  = mayFailIn("Neo4j restarted", (*soak).crashNeo4j).at(neo4jMessages...)
	searchRestarted = mayFailIn("Elasticsearch restarted", (*soak).crashElasticsearch).at(allWrites...)
)

func mustSurvive(name string, inject func(*soak, *injection)) soakFault {
	return soakFault{name: name, messages: allMessages, inject: inject}
}

func mayFailIn(name string, inject func(*soak, *injection)) soakFault {
	return soakFault{name: name, messages: allMessages, inject: inject, mayFail: true}
}

// quickFaults are in every round.
var quickFaults = []soakFault{
	killed.in(soakPurge),
	killed.in(soakRestore),
	killed.in(soakExport).at(testbed.Scroll),
	killed.in(soakErase).at(archiveWrites...),
	killed.in(soakExpire).at(archiveWrites...),
	paused.in(soakCopy).at(testbed.Bulk),
	commitHeld.in(soakPurge),
	neo4jAway.in(archiveWriters...),
	searchAway.in(quickCommands...),
	requestLost.in(quickCommands...),
	answerLost.in(sourceWriters...).at(testbed.Commit),
	answerLost.in(archiveWriters...).at(archiveWrites...),
	throttled.in(quickCommands...),
	itemsDenied.in(archiveWriters...),
	scrollLost.in(soakRestore, soakExport, soakVerify),
	searchFull.in(archiveWriters...),
	diskFull.in(soakExport).at(testbed.Search),
}

// longSoakFaults are added in the rounds of a long soak.
var longSoakFaults = []soakFault{
	killed.in(archiveWriters...).at(allWrites...),
	paused.in(archiveWriters...),
	paused.in(removals...).at(searchMessages...),
	commitHeld.in(soakPurge),
	searchAway.in(removals...),
	requestLost.in(sourceWriters...).at(neo4jMessages...),
	requestLost.in(removals...).at(searchMessages...),
	answerLost.in(quickCommands...),
	answerLost.in(removals...).at(searchMessages...),
	throttled.in(removals...),
	itemsDenied.in(removals...),
	searchFull.in(removals...).at(archiveWrites...),
}

// backupFaults are added in a round with backups.
var backupFaults = []soakFault{
	killed.in(soakBackUp).at(testbed.Save, testbed.Request),
	killed.in(soakRecover).at(searchMessages...),
	searchAway.in(backupCommands...),
	answerLost.in(backupCommands...).at(searchMessages...),
}

// One of the upgradeFaults comes at the start of a round that begins in format 1.
var upgradeFaults = []soakFault{
	killed.at(archiveWrites...),
	paused.at(archiveWrites...),
	answerLost.at(archiveWrites...),
	searchAway,
}

// One of the rewindFaults comes in each round of a long soak. It takes half a minute to copy the source.
var rewindFaults = []soakFault{
	killed.in(soakRewind).at(archiveWrites...),
	answerLost.in(soakRewind).at(archiveWrites...),
	neo4jAway.in(soakRewind).at(testbed.Statement),
}

// restartFaults take half a minute each, and need servers that nothing else uses.
var restartFaults = []soakFault{
	neo4jRestarted.in(sourceWriters...),
	searchRestarted.in(soakPurge, soakRestore, soakErase, soakExpire),
}

// snapshotFaults are as slow as restartFaults. A round that has those has one of these.
var snapshotFaults = []soakFault{
	diskFull.in(soakSnapshot).at(testbed.Scroll),
	killed.in(soakSnapshot).at(testbed.Scroll, testbed.Save),
}

// faultsOfRound returns a round's faults in random order.
func (s *soak) faultsOfRound() []soakFault {
	faults := slices.Clone(quickFaults)
	if s.hasBackups {
		faults = append(faults, backupFaults...)
	}
	if s.long {
		faults = append(faults, longSoakFaults...)
		faults = append(faults, pick(s, rewindFaults...))
	}
	if s.long && os.Getenv("COLDGRAPH_SOAK_RESTART") == "1" {
		faults = append(faults, restartFaults...)
		faults = append(faults, pick(s, snapshotFaults...))
	}
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}
