package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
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
	// check requires the whole result. It is skipped if the application has written since the first attempt.
	check       func(*process)
	interleaved bool // the application has written since the first attempt
	done        bool
}

// newStep chooses a command's arguments, and the check of its result.
func (s *soak) newStep(command soakCommand) *soakStep {
	step := &soakStep{command: command, check: func(*process) {}}
	year, rangeArgs := s.randomRange()
	switch command {
	case soakCopy:
		step.args = []string{"archive"}
		step.check = func(*process) { s.checkCopied() }
	case soakPurge:
		step.args = []string{"archive", "--delete", "--yes"}
		step.check = func(*process) { s.checkPurged() }
	case soakVerify:
		step.args = []string{"verify"}
	case soakRestore:
		wanted := s.purgedIn(year)
		if s.random.IntN(4) == 0 {
			rangeArgs, wanted = s.lastPurge()
		}
		step.args = append([]string{"restore", "--yes", "--hold", "0"}, rangeArgs...)
		step.check = func(*process) { s.checkRestored(wanted) }
	case soakExport:
		out := filepath.Join(s.disk, "out")
		step.args = append([]string{"export", "--neighbors", "--out", out}, rangeArgs...)
		step.check = func(*process) {
			s.checkView("the export", s.readExport(out), year)
			must(s.t, os.RemoveAll(out))
		}
	case soakSnapshot:
		step.args = []string{"snapshot", "create", "soak", "--all"}
		step.check = s.checkAndTerminateSnapshot
	}
	step.args = append(step.args, "--json")
	return step
}

// randomRange chooses a year that has purged nodes, or all years, and returns it with the arguments that select it.
func (s *soak) randomRange() (year int, args []string) {
	nodes := s.filter(func(e *modelEntity) bool { return e.where == onlyInArchive && e.At != 0 })
	if len(nodes) == 0 || s.random.IntN(3) == 0 {
		return allYears, []string{"--all"}
	}
	year = pick(s, nodes...).year()
	return year, []string{"--from", strconv.Itoa(year), "--to", strconv.Itoa(year)}
}

// lastPurge returns the arguments that undo the last run that deleted, and what it deleted that is still purged.
func (s *soak) lastPurge() (args []string, wanted []*modelEntity) {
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
	return []string{"--run", run}, s.filter(func(e *modelEntity) bool {
		return e.where == onlyInArchive && slices.Contains(entities, s.newest[e.UUID].entity)
	})
}

// finished waits for an attempt, and reports whether it has done the job. It fails the test unless the attempt ended
// in one of the ways below. Only with mayFail may it have been killed, or have given up with an error.
func (s *soak) finished(step *soakStep, p *process, mayFail bool) bool {
	code := s.await(p).wait()
	s.logf("exit %d\n%s", code, &p.stderr)
	switch {
	case code == exitOK:
		return true
	case code == exitIncomplete && step.command == soakRestore && len(s.filter(s.lostAnEnd)) > 0:
		return true // the check says whether the conflicts are those
	case code == exitIncomplete && step.command == soakPurge:
		// A slow server, or a budget that was set before the application added more, leaves work for the next run.
		report := decode[runs.Report](p)
		if report.Incomplete() == report.KeptReasons[runs.KeptBusy]+report.KeptReasons[runs.KeptOverBudget] {
			return false
		}
	case code == exitBusy && s.faultInjected: // a dead process's last renewal came late
		return false
	case mayFail && code == exitKilled:
		return false
	case mayFail && code == exitFailed:
		p.says("coldgraph: ")
		return false
	}
	p.expect(exitOK)
	return false
}

// runStep runs a command to its end, through a fault if there is one, and checks everything. It reports whether the
// fault was injected.
func (s *soak) runStep(command soakCommand, fault *soakFault) bool {
	step := s.newStep(command)
	s.logf("coldgraph %v", step.args)
	s.statistics["steps: "+string(command)]++
	message, nth := s.chooseMessage(command, fault)
	intercepted := s.interceptor.arm(message, nth)
	s.faultInjected = false
	p := s.start(step.args...)
	select {
	case decision := <-intercepted:
		s.logf("%s at %s %d", fault.name, message, nth)
		s.statistics["faults: "+fault.name]++
		s.faultInjected = true
		defer close(decision) // a failed test must not leave the message waiting
		fault.inject(s, &injection{
			process: p,
			step:    step,
			message: message,
			release: func(f testbed.Fault) { decision <- f },
		})
	case <-p.ended:
	case <-time.After(commandTimeout):
		s.failAsHung(p)
	}
	finished := s.finished(step, p, s.faultInjected && fault.mayFail)
	sent := s.interceptor.disarm()
	switch {
	case step.done: // another process took over, and this one must have spoiled nothing
		s.observe("the paused process")
	case finished:
		s.messages[command] = sent
		s.complete(step, p)
	default:
		s.interleave(step)
		s.retry(step)
	}
	s.checkBetweenCommands()
	return s.faultInjected
}

// chooseMessage chooses where to inject a fault, among the messages that the command sent last time.
func (s *soak) chooseMessage(command soakCommand, fault *soakFault) (message testbed.Message, nth int) {
	if fault == nil {
		return "", 0
	}
	sent := s.messages[command]
	candidates := slices.DeleteFunc(slices.Clone(fault.messages), func(m testbed.Message) bool { return sent[m] == 0 })
	if len(candidates) == 0 {
		return fault.messages[0], 1
	}
	message = pick(s, candidates...)
	return message, 1 + int(s.random.Float64()*float64(sent[message]))
}

// interleave may let the application write, and a copy run, while a command that writes is unfinished.
func (s *soak) interleave(step *soakStep) {
	writes := step.command == soakCopy || step.command == soakPurge || step.command == soakRestore
	if !writes || s.random.IntN(3) == 0 {
		return
	}
	s.observe(step.command)
	s.runApplication()
	step.interleaved = true
	if s.random.IntN(5) == 0 {
		s.logf("a copy comes between")
		between := s.newStep(soakCopy)
		between.interleaved = true
		s.retry(between)
	}
}

// retry runs a step's command again, without a new fault, until it finishes.
func (s *soak) retry(step *soakStep) {
	for range 3 {
		s.statistics["repeats"]++
		p := s.start(step.args...)
		if s.finished(step, p, false) {
			s.complete(step, p)
			return
		}
	}
	s.t.Fatalf("coldgraph %v does not finish", step.args)
}

// complete checks the result of the attempt that finished a step.
func (s *soak) complete(step *soakStep, p *process) {
	s.observe(step.command)
	step.done = true
	if !step.interleaved {
		step.check(p)
	}
}
