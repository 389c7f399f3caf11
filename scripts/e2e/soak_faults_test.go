package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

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

// An injection is a fault under way. The process's message waits in the proxy until release is called.
type injection struct {
	*process
	step    *soakStep
	message testbed.Message
	release func(testbed.Fault)
}

// The commands and messages that several faults share. A seed picks from them by position, so their order matters.
var (
	sourceWriters  = []soakCommand{soakPurge, soakRestore}
	archiveWriters = []soakCommand{soakCopy, soakPurge, soakRestore}
	quickCommands  = []soakCommand{soakCopy, soakPurge, soakRestore, soakExport, soakVerify}

	neo4jMessages  = []testbed.Message{testbed.Statement, testbed.Commit}
	searchMessages = []testbed.Message{testbed.Bulk, testbed.Search, testbed.Scroll, testbed.Save, testbed.Request}
	allMessages    = slices.Concat(neo4jMessages, searchMessages)
)

// quickFaults are in every round.
var quickFaults = []soakFault{
	{
		name:     "kill -9",
		commands: []soakCommand{soakPurge},
		messages: allMessages,
		inject:   (*soak).kill,
		mayFail:  true,
	},
	{
		name:     "kill -9",
		commands: []soakCommand{soakRestore},
		messages: allMessages,
		inject:   (*soak).kill,
		mayFail:  true,
	},
	{
		name:     "kill -9",
		commands: []soakCommand{soakExport},
		messages: []testbed.Message{testbed.Scroll},
		inject:   (*soak).kill,
		mayFail:  true,
	},
	{
		name:     "paused past the lease",
		commands: []soakCommand{soakCopy},
		messages: []testbed.Message{testbed.Bulk},
		inject:   (*soak).pause,
		mayFail:  true,
	},
	{
		name:     "Neo4j away",
		commands: archiveWriters,
		messages: neo4jMessages,
		inject:   outage(neo4jMessages),
	},
	{
		name:     "Elasticsearch away",
		commands: quickCommands,
		messages: searchMessages,
		inject:   outage(searchMessages),
	},
	{
		name:     "connection cut",
		commands: quickCommands,
		messages: allMessages,
		inject:   burstOf(testbed.LoseRequest),
	},
	{
		name:     "cut after a commit",
		commands: sourceWriters,
		messages: []testbed.Message{testbed.Commit},
		inject:   burstOf(testbed.LoseAnswer),
	},
	{
		name:     "cut after a bulk or a save",
		commands: archiveWriters,
		messages: []testbed.Message{testbed.Bulk, testbed.Save},
		inject:   burstOf(testbed.LoseAnswer),
	},
	{
		name:     "429 for requests",
		commands: quickCommands,
		messages: searchMessages,
		inject:   burstOf(testbed.Throttle),
	},
	{
		name:     "429 for items",
		commands: archiveWriters,
		messages: []testbed.Message{testbed.Bulk},
		inject:   burstOf(testbed.ThrottleItems),
	},
	{
		name:     "lost scroll",
		commands: []soakCommand{soakRestore, soakExport, soakVerify},
		messages: []testbed.Message{testbed.Scroll},
		inject:   burstOf(testbed.LoseScroll),
	},
	{
		name:     "Elasticsearch full",
		commands: archiveWriters,
		messages: []testbed.Message{testbed.Bulk, testbed.Save, testbed.Commit},
		inject:   (*soak).floodArchive,
		mayFail:  true,
	},
	{
		name:     "disk full",
		commands: []soakCommand{soakExport},
		messages: []testbed.Message{testbed.Search},
		inject:   (*soak).fillDisk,
		mayFail:  true,
	},
}

// longSoakFaults are added in the rounds of a long soak.
var longSoakFaults = []soakFault{
	{
		name:     "kill -9",
		commands: archiveWriters,
		messages: []testbed.Message{testbed.Commit, testbed.Bulk, testbed.Save},
		inject:   (*soak).kill,
		mayFail:  true,
	},
	{
		name:     "paused past the lease",
		commands: archiveWriters,
		messages: allMessages,
		inject:   (*soak).pause,
		mayFail:  true,
	},
	{
		name:     "connection cut",
		commands: sourceWriters,
		messages: neo4jMessages,
		inject:   burstOf(testbed.LoseRequest),
	},
	{
		name:     "cut after any message",
		commands: quickCommands,
		messages: allMessages,
		inject:   burstOf(testbed.LoseAnswer),
	},
}

// restartFaults take half a minute each, and need servers that nothing else uses.
var restartFaults = []soakFault{
	{
		name:     "Neo4j restarted",
		commands: sourceWriters,
		messages: []testbed.Message{testbed.Commit, testbed.Statement},
		inject:   (*soak).crashNeo4j,
		mayFail:  true,
	},
	{
		name:     "Elasticsearch restarted",
		commands: sourceWriters,
		messages: []testbed.Message{testbed.Bulk, testbed.Save, testbed.Commit},
		inject:   (*soak).crashElasticsearch,
		mayFail:  true,
	},
}

// snapshotFaults are as slow as restartFaults. A round that has those has one of these, in turn.
var snapshotFaults = []soakFault{
	{
		name:     "disk full",
		commands: []soakCommand{soakSnapshot},
		messages: []testbed.Message{testbed.Scroll},
		inject:   (*soak).fillDisk,
		mayFail:  true,
	},
	{
		name:     "kill -9",
		commands: []soakCommand{soakSnapshot},
		messages: []testbed.Message{testbed.Scroll, testbed.Save},
		inject:   (*soak).kill,
		mayFail:  true,
	},
}

// faultsOfRound returns a round's faults in random order. The slow ones are in the first half.
func (s *soak) faultsOfRound(seed uint64) []soakFault {
	faults := slices.Clone(quickFaults)
	if s.long {
		faults = append(faults, longSoakFaults...)
	}
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	if s.long && os.Getenv("COLDGRAPH_SOAK_RESTART") == "1" {
		slow := append(slices.Clone(restartFaults), snapshotFaults[seed%2])
		for _, fault := range slow {
			faults = slices.Insert(faults, s.random.IntN(len(faults)/2), fault)
		}
	}
	return faults
}

// burstOf applies a proxy's fault to the message, and to up to two more of its kind.
func burstOf(fault testbed.Fault) func(*soak, *injection) {
	return func(s *soak, in *injection) {
		more := s.random.IntN(3)
		s.interceptor.pickLaterFaults(func(message testbed.Message) testbed.Fault {
			if message != in.message || more == 0 {
				return testbed.NoFault
			}
			more--
			return fault
		})
		in.release(fault)
	}
}

// outage loses all of a server's messages for a while.
func outage(messages []testbed.Message) func(*soak, *injection) {
	return func(s *soak, in *injection) {
		spreadMillis := 500
		if s.long {
			spreadMillis = 4000
		}
		length := time.Duration(200+s.random.IntN(spreadMillis)) * time.Millisecond
		until := time.Now().Add(length)
		s.interceptor.pickLaterFaults(func(message testbed.Message) testbed.Fault {
			if slices.Contains(messages, message) && time.Now().Before(until) {
				return testbed.LoseRequest
			}
			return testbed.NoFault
		})
		in.release(testbed.LoseAnswer)
	}
}

func (s *soak) kill(in *injection) {
	in.kill()
	in.release(pick(s, testbed.LoseRequest, testbed.LoseAnswer))
}

func (s *soak) crashNeo4j(in *injection) {
	in.release(testbed.NoFault)
	s.source.Crash()
}

func (s *soak) crashElasticsearch(in *injection) {
	in.release(testbed.NoFault)
	s.archive.Crash()
}

// pause stops the process until another has finished the command. Nothing can protect against a pause in the
// microseconds between a check of the lease and a write, so only the long soak risks an edit meanwhile.
func (s *soak) pause(in *injection) {
	must(s.t, in.Process.Signal(syscall.SIGSTOP))
	in.release(testbed.NoFault)
	if s.long {
		s.interleave(in.step)
	}
	s.retry(in.step)
	s.logf("the paused process goes on")
	must(s.t, in.Process.Signal(syscall.SIGCONT))
}

// floodArchive blocks writes to the archive, as a full disk does, until the command has ended.
func (s *soak) floodArchive(in *injection) {
	s.blockArchive("true")
	in.release(testbed.NoFault)
	if s.await(in.process).wait() == exitFailed {
		in.says("disk is full")
	}
	s.blockArchive("null")
}

const soakDiskBytes = 4 << 20

// mountDisk gives --out and work_dir a small file system of their own, if the test may mount one.
func (s *soak) mountDisk() {
	s.disk = s.t.TempDir()
	s.setEnv("COLDGRAPH_SNAPSHOTS_WORK_DIR", filepath.Join(s.disk, "work"))
	err := exec.Command("mount", "-t", "tmpfs", "-o", "size="+strconv.Itoa(soakDiskBytes), "soak", s.disk).Run()
	s.mounted = err == nil
	if s.mounted {
		s.t.Cleanup(func() { must(s.t, exec.Command("umount", s.disk).Run()) })
	}
}

// fillDisk leaves no room until the command has ended. Without a small disk, it limits the size of the process's files.
func (s *soak) fillDisk(in *injection) {
	if s.mounted {
		ballast := filepath.Join(s.disk, "ballast")
		_ = os.WriteFile(ballast, make([]byte, soakDiskBytes), 0o600) // it cannot fit
		defer os.Remove(ballast)
	} else {
		limit := exec.Command("prlimit", "--fsize=100", "--pid", strconv.Itoa(in.Process.Pid))
		if err := limit.Run(); err != nil {
			s.t.Logf("cannot fill a disk here: %v", err)
		}
	}
	in.release(testbed.NoFault)
	code := s.await(in.process).wait()
	if code == exitFailed && s.mounted {
		in.says("is full")
	}
}
