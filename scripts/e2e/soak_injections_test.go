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

// An injection is a fault under way. The process's message waits in the proxy until release is called.
type injection struct {
	*process
	step    *soakStep
	message testbed.Message
	release func(testbed.Fault)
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

// holdCommit makes a purge's commit wait for a lock of the application's, for up to twice the lease. Meanwhile, writers
// edit some of the orders that are due, and the process may be killed.
func (s *soak) holdCommit(in *injection) {
	holder := s.source.Begin("MATCH (c:Customer) SET c.held = true REMOVE c.held")
	in.release(testbed.NoFault)
	awaitWriters := s.startLateWriters(in.step)
	time.Sleep(time.Duration(500+s.random.IntN(5500)) * time.Millisecond)
	const closing = "SHOW TRANSACTIONS YIELD metaData, status WHERE metaData.purge IS NOT NULL AND status = 'Closing' "
	if s.source.Int(closing+"RETURN count(*)") > 0 {
		s.statistics["commits that were seen to wait"]++
	}
	if s.random.IntN(2) == 0 {
		in.kill()
	}
	_ = holder.TryCommit() // It changes nothing, and may be the victim of a deadlock.
	awaitWriters()
	in.step.mayInterleave = false // A hidden node may hold a write, which is in neither place until the next purge.
}

// startLateWriters edits some due orders, each in a transaction of its own. The result waits for the writers, and notes
// in the model each edit that Neo4j has acknowledged.
func (s *soak) startLateWriters(step *soakStep) (await func()) {
	const edit = "MATCH (o:Order {uuid: $uuid}) SET o.version = $version RETURN o.uuid"
	orders := slices.DeleteFunc(s.sampleLive(12, "Order"), func(e *modelEntity) bool { return !e.isDue() })
	acknowledged := make([]bool, len(orders))
	var writers sync.WaitGroup
	for i, order := range orders {
		writers.Go(func() {
			rows, err := s.source.Try(edit, map[string]any{"uuid": order.UUID, "version": order.Version + 1})
			acknowledged[i] = err == nil && len(rows) == 1
		})
	}
	return func() {
		writers.Wait()
		for i, order := range orders {
			if acknowledged[i] {
				order.Version++
				s.written[order.entityState] = true
				step.interleaved = true
				s.statistics["writes acknowledged amid a purge"]++
			}
		}
	}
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
