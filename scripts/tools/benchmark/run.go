package main

import (
	"bytes"
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// An outcome is what a run of a program cost, from its start to its exit, and what it printed.
type outcome struct {
	took time.Duration
	peak int64 // resident bytes
	gjson.Result
}

func (o outcome) seconds(member string) time.Duration {
	return time.Duration(o.Get(member).Float() * float64(time.Second))
}

// total adds a report's counter for nodes to that for relationships.
func (o outcome) total(counter string) float64 {
	return o.Get("nodes."+counter).Float() + o.Get("relationships."+counter).Float()
}

// runToEnd runs a command that must succeed, or else exit with one of the allowed codes.
func runToEnd(command *exec.Cmd, allowed ...int) outcome {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	start := time.Now()
	printed, err := command.Output()
	took := time.Since(start)
	if err != nil && !slices.Contains(allowed, command.ProcessState.ExitCode()) {
		log.Fatalf("%s: %v\n%s%s", command, err, printed, &stderr)
	}
	return outcome{took: took, peak: peakOf(command), Result: gjson.ParseBytes(printed)}
}

// peakOf returns the most resident bytes of a command that has ended.
func peakOf(command *exec.Cmd) int64 {
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "linux" {
		return usage.Maxrss << 10 // Linux counts kilobytes
	}
	return usage.Maxrss
}

// median measures three times, since one measure of a few seconds is too noisy.
func median(measure func() outcome) outcome {
	tries := []outcome{measure(), measure(), measure()}
	slices.SortFunc(tries, func(a, b outcome) int { return cmp.Compare(a.took, b.took) })
	return tries[1]
}

func run(program string, args ...string) outcome { return runToEnd(exec.Command(program, args...)) }

func (b *bench) floor(work string) outcome {
	return run(filepath.Join(b.folder, "floor"), work, cutoffSeconds)
}

// command prepares a run of coldgraph. The settings are the defaults, but for the servers, the cutoff, and cut_links,
// which does what the baselines do.
func (b *bench) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(b.folder, "coldgraph"), append(args, "--json")...)
	command.Dir = b.folder
	command.Env = append(os.Environ(),
		"COLDGRAPH_NEO4J_URL="+stackVariable("NEO4J_URL"),
		"COLDGRAPH_NEO4J_PASSWORD="+stackVariable("NEO4J_PASSWORD"),
		"COLDGRAPH_ELASTICSEARCH_URL="+stackVariable("ELASTICSEARCH_URL"),
		"COLDGRAPH_ELASTICSEARCH_PREFIX="+b.prefix,
		"COLDGRAPH_BACKUP_REPOSITORY="+b.repository,
		"COLDGRAPH_ARCHIVE_BEFORE="+cutoff,
		"COLDGRAPH_ARCHIVE_CUT_LINKS=true",
		"COLDGRAPH_ARCHIVE_MAX_DELETE_PERCENT=100",
		"COLDGRAPH_SNAPSHOTS_IMAGE="+stackVariable("IMAGE"),
		"COLDGRAPH_SNAPSHOTS_WORK_DIR="+filepath.Join(b.folder, "work"))
	return command
}

func (b *bench) coldgraph(args ...string) outcome { return runToEnd(b.command(args...)) }
