package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

type soakCommand string

const (
	soakCopy     soakCommand = "archive"
	soakPurge    soakCommand = "archive --delete"
	soakRestore  soakCommand = "restore"
	soakVerify   soakCommand = "verify"
	soakExport   soakCommand = "export"
	soakSnapshot soakCommand = "snapshot create"
)

// A soakStep is a command that is repeated until it finishes.
type soakStep struct {
	command soakCommand
	args    []string
	// check requires the whole result. It is skipped if the application has worked since the first attempt.
	check   func(*process)
	meddled bool
	done    bool
}

func (s *soak) plan(command soakCommand) *soakStep {
	step := &soakStep{command: command, check: func(*process) {}}
	year, span := 0, []string{"--all"}
	if nodes := s.those(func(e *tracked) bool { return e.where == purgedAway && e.At != 0 }); len(nodes) > 0 && s.random.IntN(3) > 0 {
		year = pick(s, nodes...).year()
		span = []string{"--from", strconv.Itoa(year), "--to", strconv.Itoa(year)}
	}
	switch command {
	case soakCopy:
		step.args, step.check = []string{"archive"}, func(*process) { s.checkCopied() }
	case soakPurge:
		step.args, step.check = []string{"archive", "--delete", "--yes"}, func(*process) { s.checkPurged() }
	case soakVerify:
		step.args = []string{"verify"}
	case soakRestore:
		wanted := s.purgedIn(year)
		if s.random.IntN(4) == 0 {
			span, wanted = s.someDeletion()
		}
		step.args = append([]string{"restore", "--yes", "--hold", "0"}, span...)
		step.check = func(*process) {
			for _, e := range wanted {
				if e.where != inSource && !s.stranded(e) {
					s.failOn(e.UUID, "the restore left out %+v", e.fact)
				}
			}
		}
	case soakExport:
		out := filepath.Join(s.disk, "out")
		step.args = append([]string{"export", "--neighbors", "--out", out}, span...)
		step.check = func(*process) {
			s.checkView("the export", s.readExport(out), year)
			s.must(os.RemoveAll(out))
		}
	case soakSnapshot:
		step.args = []string{"snapshot", "create", "soak", "--all"}
		step.check = func(p *process) {
			built := decode[snapshot.Snapshot](p)
			s.checkView("the snapshot", readGraph(testbed.Connect(s.t, built.BoltURL, built.Password)), 0)
			s.snapshot(snapshot.Terminated, "terminate", "soak")
			s.requireOnly(0)
			if left, _ := os.ReadDir(filepath.Join(s.disk, "work")); len(left) > 0 {
				s.t.Fatalf("%v was left in work_dir", left)
			}
		}
	}
	step.args = append(step.args, "--json")
	return step
}

// someDeletion chooses a run to undo, and returns what it deleted that is purged now.
func (s *soak) someDeletion() (args []string, wanted []*tracked) {
	var runs, entities []string
	for _, receipt := range s.receipts {
		runs = append(runs, receipt.Run)
	}
	run := slices.Max(runs)
	for _, receipt := range s.receipts {
		if receipt.Run == run {
			entities = append(entities, receipt.entities()...)
		}
	}
	return []string{"--run", run}, s.those(func(e *tracked) bool {
		return e.where == purgedAway && slices.Contains(entities, s.newest[e.UUID].entity)
	})
}

// finished reports whether an attempt has done the job. An attempt that met no fault must, with two exceptions.
func (s *soak) finished(step *soakStep, p *process, mayFail bool) bool {
	code := s.await(p).wait()
	s.logf("exit %d\n%s", code, &p.stderr)
	switch {
	case code == 0:
		return true
	case code == 3 && step.command == soakRestore && len(s.those(s.stranded)) > 0:
		return true // the check says whether the conflicts are those
	case code == 3 && step.command == soakPurge:
		// A server that was slow, or a budget that was set before the application added more, leaves work for the next run.
		report := decode[runs.Report](p)
		if report.Incomplete() == report.KeptReasons[runs.KeptBusy]+report.KeptReasons[runs.KeptOverBudget] {
			return false
		}
	case code == 5 && s.struck: // a dead process's last renewal came late
		return false
	case mayFail && code == -1:
		return false
	case mayFail && code == 1:
		p.says("coldgraph: ")
		return false
	}
	p.expect(0)
	return false
}

// take runs a command to its end, through a fault if there is one, and checks all. It reports whether the fault struck.
func (s *soak) take(command soakCommand, fault *soakFault) bool {
	step := s.plan(command)
	s.logf("coldgraph %v", step.args)
	s.figures["steps: "+string(command)]++
	on, nth := s.aim(command, fault)
	sprung := s.ambush.arm(on, nth)
	s.struck = false
	p := s.start(step.args...)
	select {
	case fate := <-sprung:
		s.logf("%s at %s %d", fault.name, on, nth)
		s.figures["faults: "+fault.name]++
		s.struck = true
		defer close(fate) // a failed test must not leave the message held
		fault.strike(s, &blow{p, step, on, func(f testbed.Fault) { fate <- f }})
	case <-p.ended:
	case <-time.After(commandLimit):
		s.hung(p)
	}
	finished := s.finished(step, p, s.struck && fault.fatal)
	if seen := s.ambush.disarm(); finished && !step.done {
		s.messages[command] = seen
	}
	switch {
	case step.done: // another process took over, and this one must have spoiled nothing
		s.observe("the paused process")
	case finished:
		s.conclude(step, p)
	default:
		s.meddle(step)
		s.repeat(step)
	}
	s.checkRest()
	return s.struck
}

// aim chooses a message among those that the command sent last time.
func (s *soak) aim(command soakCommand, fault *soakFault) (on testbed.Message, nth int) {
	if fault == nil {
		return "", 0
	}
	sent := slices.DeleteFunc(slices.Clone(fault.messages), func(m testbed.Message) bool { return s.messages[command][m] == 0 })
	if len(sent) == 0 {
		return fault.messages[0], 1
	}
	on = pick(s, sent...)
	return on, 1 + int(s.random.Float64()*float64(s.messages[command][on]))
}

// meddle may let the application work, and a copy run, while a command is unfinished.
func (s *soak) meddle(step *soakStep) {
	if changes := step.command == soakCopy || step.command == soakPurge || step.command == soakRestore; changes && s.random.IntN(3) > 0 {
		s.observe(step.command)
		s.work()
		if step.meddled = true; s.random.IntN(5) == 0 {
			s.logf("a copy comes between")
			between := s.plan(soakCopy)
			between.meddled = true
			s.repeat(between)
		}
	}
}

func (s *soak) repeat(step *soakStep) {
	for range 3 {
		s.figures["repeats"]++
		if p := s.start(step.args...); s.finished(step, p, false) {
			s.conclude(step, p)
			return
		}
	}
	s.t.Fatalf("coldgraph %v does not finish", step.args)
}

func (s *soak) conclude(step *soakStep, p *process) {
	s.observe(step.command)
	if step.done = true; !step.meddled {
		step.check(p)
	}
}
