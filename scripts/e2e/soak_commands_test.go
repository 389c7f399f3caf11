package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

type soakCommand string

const (
	soakCopy     soakCommand = "archive"
	soakPurge    soakCommand = "archive --delete"
	soakRestore  soakCommand = "restore"
	soakVerify   soakCommand = "verify"
	soakExport   soakCommand = "export"
	soakSnapshot soakCommand = "snapshot create"
	soakErase    soakCommand = "erase"
	soakExpire   soakCommand = "expire"
	soakBackUp   soakCommand = "backup create"
	soakRecover  soakCommand = "backup restore"
	soakRewind   soakCommand = "archive --rewound"
	soakUpgrade  soakCommand = "archive, on format 1"
)

// A soakStep is a command that is repeated until it finishes.
type soakStep struct {
	command soakCommand
	args    []string
	// check requires the whole result. It is skipped if the application has written since the first attempt.
	check         func(*process)
	mayInterleave bool // the application may write between two attempts
	interleaved   bool // it has written since the first began
	done          bool
}

// newStep brings about what a command is for, and chooses its arguments and the check of its result.
func (s *soak) newStep(command soakCommand) *soakStep {
	step := &soakStep{command: command, check: func(*process) {}}
	step.mayInterleave = slices.Contains(archiveWriters, command) || slices.Contains(removals, command)
	year, rangeArgs := s.randomRange()
	switch command {
	case soakCopy, soakUpgrade:
		step.args = []string{"archive"}
		step.check = func(*process) { s.checkCopied() }
	case soakPurge:
		step.args = []string{"archive", "--delete", "--yes"}
		step.check = func(*process) { s.checkPurged() }
	case soakVerify:
		step.args = []string{"verify"}
	case soakRestore:
		wanted := s.purgedIn(year)
		if runArgs, ofRun := s.lastPurge(); len(ofRun) > 0 && s.random.IntN(4) == 0 {
			rangeArgs, wanted = runArgs, ofRun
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
	case soakErase:
		s.prepareErasure(step)
	case soakExpire:
		s.prepareExpiry(step)
	case soakBackUp:
		step.args = []string{"backup", "create"}
	case soakRecover:
		s.loseArchive()
		step.args = []string{"backup", "restore", "--yes"}
	case soakRewind:
		s.rewindSource()
		step.args = []string{"archive", "--rewound"}
		step.check = func(*process) { s.checkCopied() }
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
	if len(runs) == 0 {
		return nil, nil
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
