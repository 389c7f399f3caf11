package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A soakFault strikes one of some commands, as it sends one of some messages.
type soakFault struct {
	name     string
	commands []soakCommand
	messages []testbed.Message
	strike   func(*soak, *blow)
	// fatal says that the command may fail. Any other fault it must ride out.
	fatal bool
}

// A blow is a fault under way. Its message is held until it is released.
type blow struct {
	*process
	step    *soakStep
	message testbed.Message
	release func(testbed.Fault)
}

func (s *soak) faults() []soakFault {
	type on = []testbed.Message
	purge, restore := []soakCommand{soakPurge}, []soakCommand{soakRestore}
	changers := []soakCommand{soakPurge, soakRestore}
	writers := []soakCommand{soakCopy, soakPurge, soakRestore}
	all := []soakCommand{soakCopy, soakPurge, soakRestore, soakExport, soakVerify}
	neo4j := on{testbed.Statement, testbed.Commit}
	search := on{testbed.Bulk, testbed.Search, testbed.Scroll, testbed.Save, testbed.Request}
	faults := []soakFault{
		{"kill -9", purge, slices.Concat(neo4j, search), (*soak).kill, true},
		{"kill -9", restore, slices.Concat(neo4j, search), (*soak).kill, true},
		{"kill -9", []soakCommand{soakExport}, on{testbed.Scroll}, (*soak).kill, true},
		{"paused past the lease", []soakCommand{soakCopy}, on{testbed.Bulk}, (*soak).pause, true},
		{"Neo4j away", writers, neo4j, outage(neo4j), false},
		{"Elasticsearch away", all, search, outage(search), false},
		{"connection cut", all, slices.Concat(neo4j, search), meet(testbed.LoseRequest), false},
		{"cut after a commit", changers, on{testbed.Commit}, meet(testbed.LoseAnswer), false},
		{"cut after a bulk or a save", writers, on{testbed.Bulk, testbed.Save}, meet(testbed.LoseAnswer), false},
		{"429 for requests", all, search, meet(testbed.Throttle), false},
		{"429 for items", writers, on{testbed.Bulk}, meet(testbed.ThrottleItems), false},
		{"lost scroll", []soakCommand{soakRestore, soakExport, soakVerify}, on{testbed.Scroll}, meet(testbed.LoseScroll), false},
		{"Elasticsearch full", writers, on{testbed.Bulk, testbed.Save, testbed.Commit}, (*soak).floodArchive, true},
		{"disk full", []soakCommand{soakExport}, on{testbed.Search}, (*soak).fillDisk, true},
	}
	if s.long {
		faults = append(faults,
			soakFault{"kill -9", writers, on{testbed.Commit, testbed.Bulk, testbed.Save}, (*soak).kill, true},
			soakFault{"paused past the lease", writers, slices.Concat(neo4j, search), (*soak).pause, true},
			soakFault{"connection cut", changers, neo4j, meet(testbed.LoseRequest), false},
			soakFault{"cut after any message", all, slices.Concat(neo4j, search), meet(testbed.LoseAnswer), false},
		)
	}
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

// slowFaults take half a minute each. Rounds take turns at those of a snapshot.
func slowFaults(seed uint64) []soakFault {
	type on = []testbed.Message
	changers, snapshot := []soakCommand{soakPurge, soakRestore}, []soakCommand{soakSnapshot}
	return []soakFault{
		{"Neo4j restarted", changers, on{testbed.Commit, testbed.Statement}, func(s *soak, b *blow) { b.release(testbed.NoFault); s.source.Crash() }, true},
		{"Elasticsearch restarted", changers, on{testbed.Bulk, testbed.Save, testbed.Commit}, func(s *soak, b *blow) { b.release(testbed.NoFault); s.archive.Crash() }, true},
		[]soakFault{
			{"disk full", snapshot, on{testbed.Scroll}, (*soak).fillDisk, true},
			{"kill -9", snapshot, on{testbed.Scroll, testbed.Save}, (*soak).kill, true},
		}[seed%2],
	}
}

// meet gives the message a fate, and up to two more of its kind.
func meet(fate testbed.Fault) func(*soak, *blow) {
	return func(s *soak, b *blow) {
		more := s.random.IntN(3)
		s.ambush.then(func(message testbed.Message) testbed.Fault {
			if message != b.message || more == 0 {
				return testbed.NoFault
			}
			more--
			return fate
		})
		b.release(fate)
	}
}

// outage loses all of a server's messages for a while.
func outage(messages []testbed.Message) func(*soak, *blow) {
	return func(s *soak, b *blow) {
		until := time.Now().Add(time.Duration(200+s.random.IntN(map[bool]int{false: 500, true: 4000}[s.long])) * time.Millisecond)
		s.ambush.then(func(message testbed.Message) testbed.Fault {
			if slices.Contains(messages, message) && time.Now().Before(until) {
				return testbed.LoseRequest
			}
			return testbed.NoFault
		})
		b.release(testbed.LoseAnswer)
	}
}

func (s *soak) kill(b *blow) {
	b.kill()
	b.release(pick(s, testbed.LoseRequest, testbed.LoseAnswer))
}

// pause lets another process finish the command first. A pause in the microseconds between a look at the lease and a
// write is beyond any fence, so only the long run risks an edit meanwhile.
func (s *soak) pause(b *blow) {
	s.must(b.Process.Signal(syscall.SIGSTOP))
	b.release(testbed.NoFault)
	if s.long {
		s.meddle(b.step)
	}
	s.repeat(b.step)
	s.logf("the paused process goes on")
	s.must(b.Process.Signal(syscall.SIGCONT))
}

// floodArchive blocks the archive until the command has ended.
func (s *soak) floodArchive(b *blow) {
	s.blockArchive("true")
	b.release(testbed.NoFault)
	if s.await(b.process).wait() == 1 {
		b.says("disk is full")
	}
	s.blockArchive("null")
}

// mountDisk gives --out and work_dir a small file system of their own, if the test may.
func (s *soak) mountDisk() {
	s.disk = s.t.TempDir()
	s.set("COLDGRAPH_SNAPSHOTS_WORK_DIR", filepath.Join(s.disk, "work"))
	if s.mounted = exec.Command("mount", "-t", "tmpfs", "-o", "size="+strconv.Itoa(soakDiskBytes), "soak", s.disk).Run() == nil; s.mounted {
		s.t.Cleanup(func() { s.must(exec.Command("umount", s.disk).Run()) })
	}
}

const soakDiskBytes = 4 << 20

// fillDisk leaves no room until the command has ended. Without a small disk, it limits the size of the process's files.
func (s *soak) fillDisk(b *blow) {
	ballast := filepath.Join(s.disk, "ballast")
	if s.mounted {
		_ = os.WriteFile(ballast, make([]byte, soakDiskBytes), 0o600) // it cannot fit
		defer os.Remove(ballast)
	} else if err := exec.Command("prlimit", "--fsize=100", "--pid", strconv.Itoa(b.Process.Pid)).Run(); err != nil {
		s.t.Logf("cannot fill a disk here: %v", err)
	}
	b.release(testbed.NoFault)
	if s.await(b.process).wait() == 1 && s.mounted {
		b.says("is full")
	}
}

// An ambush counts a command's messages, and holds the one that it waits for. It is the trap of both proxies.
type ambush struct {
	mutex  sync.Mutex
	seen   map[testbed.Message]int
	on     testbed.Message
	nth    int
	sprung chan chan testbed.Fault
	after  testbed.FaultPicker
}

// arm begins a new count. The channel gives the means to release the nth message of a kind.
func (a *ambush) arm(on testbed.Message, nth int) <-chan chan testbed.Fault {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.seen, a.on, a.nth, a.sprung, a.after = map[testbed.Message]int{}, on, nth, make(chan chan testbed.Fault, 1), nil
	return a.sprung
}

// then sets the fate of later messages.
func (a *ambush) then(trap testbed.FaultPicker) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.after = trap
}

// disarm returns the counts.
func (a *ambush) disarm() map[testbed.Message]int {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	select {
	case fate := <-a.sprung:
		fate <- testbed.NoFault
	default:
	}
	seen := a.seen
	a.seen, a.after = nil, nil
	return seen
}

func (a *ambush) trap(message testbed.Message) testbed.Fault {
	fate := make(chan testbed.Fault, 1)
	a.mutex.Lock()
	// What comes before the first search or save is the start of the process, which by design tries only once.
	counts := a.seen != nil && (len(a.seen) > 0 || message == testbed.Search || message == testbed.Save)
	if counts {
		a.seen[message]++
	}
	switch {
	case counts && message == a.on && a.seen[message] == a.nth:
		a.sprung <- fate
	case a.after != nil:
		fate <- a.after(message)
	default:
		fate <- testbed.NoFault
	}
	a.mutex.Unlock()
	return <-fate
}
