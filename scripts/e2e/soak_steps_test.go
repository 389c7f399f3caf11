package e2e

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// finished waits for an attempt, and reports whether it has done the job. It fails the test unless the attempt ended
// in one of the ways below. Only with mayFail may it have been killed, or have given up with an error.
func (s *soak) finished(step *soakStep, p *process, mayFail bool) bool {
	code := s.await(p).wait()
	s.logf("exit %d\n%s", code, &p.stderr)
	switch {
	case code == exitOK && step.command == soakPurge:
		// What was copied after the backup is left for the next run.
		return decode[runs.Report](p).KeptReasons[runs.KeptNotBackedUp] == 0
	case code == exitOK:
		return true
	case code == exitIncomplete && mayFail && gjson.Get(p.stdout.String(), "backups.error").Exists():
		return false // the next attempt takes the backup
	case code == exitIncomplete && step.command == soakRestore && len(s.filter(s.lostAnEnd)) > 0:
		return true // the check says whether the conflicts are those
	case code == exitIncomplete && step.command == soakPurge:
		// A slow server, or a budget that was set before the application added more, leaves work for the next run.
		report := decode[runs.Report](p)
		if report.Incomplete() == report.KeptReasons[runs.KeptBusy]+report.KeptReasons[runs.KeptOverBudget] {
			return false
		}
	case code == exitUsage && step.command == soakErase && s.faultInjected:
		return true // an earlier attempt has left no subject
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
		s.countFault(fault.name)
		s.statistics["faults in: "+string(command)]++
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
	s.mayLose = nil
	s.checkBetweenCommands()
	return s.faultInjected
}

func (s *soak) countFault(name string) {
	s.statistics["faults"]++
	s.statistics["faults: "+name]++
}

// chooseMessage chooses where to inject a fault, among the messages that the command sent last time. For a command's
// first time, it guesses.
func (s *soak) chooseMessage(command soakCommand, fault *soakFault) (message testbed.Message, nth int) {
	if fault == nil {
		return "", 0
	}
	sent := s.messages[command]
	candidates := slices.DeleteFunc(slices.Clone(fault.messages), func(m testbed.Message) bool { return sent[m] == 0 })
	if len(candidates) == 0 {
		return pick(s, fault.messages...), 1 + s.random.IntN(5)
	}
	message = pick(s, candidates...)
	return message, 1 + int(s.random.Float64()*float64(sent[message]))
}

// interleave may let the application write, and a copy run, while a fault keeps a command unfinished.
func (s *soak) interleave(step *soakStep) {
	if !step.mayInterleave || !s.faultInjected || s.random.IntN(3) == 0 {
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
