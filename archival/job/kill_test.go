package job

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/archival/runs"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// killStages has, for each process of a run in turn, the stage at which it is killed, so that kills fall on all stages.
var killStages = []runs.Stage{
	runs.StageCopyNodes,
	runs.StageCopyRelationships,
	runs.StagePurgeNodes,
	runs.StagePurgeNodes,
	runs.StagePurgeNodes,
	runs.StagePurgeNodes,
	runs.StagePurgeNodes,
	runs.StagePurgeRelationships,
}

func TestKilledAtRandomMoments(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	kills := map[runs.Stage]int{}
	killsLeft := testbed.Scale(4, 50)
	for killsLeft > 0 {
		f := newFixture(t, eventRule)
		nodes, relationships := f.fillChain(testbed.Scale(150, 600))
		original := slices.Sorted(slices.Values(f.live()))
		var report runs.Report
		for attempt := 0; report.State != runs.Finished; attempt++ {
			before := f.control()
			process := f.startPurgeProcess()
			if killsLeft > 0 && attempt < len(killStages) {
				f.killAtStage(process, killStages[attempt], before.Owner, random)
			}
			err := <-process.ended
			after := f.control()
			switch {
			case err == nil:
				f.check(json.Unmarshal(process.stdout.Bytes(), &report))
			case !process.wasKilled():
				t.Fatalf("%v: %s", err, &process.stderr)
			case after.Archiving == nil: // It was killed after its last save.
				filed, err := runs.FindRun(t.Context(), f.job.Archive, after.LastRun)
				f.check(err)
				report = *filed
			default:
				killsLeft--
				kills[after.Archiving.Stage]++
				if startedOver(before.Archiving, after.Archiving) {
					t.Fatalf("the run started over: %+v, then %+v", before.Archiving, after.Archiving)
				}
			}
			// The source is read first: what a commit in flight then deletes is in the archive.
			both := append(f.live(), f.archived()...)
			slices.Sort(both)
			equal(t, "source and archive together", slices.Compact(both), original)
		}
		f.checkBalance(&report)
		equal(t, "nodes", report.Nodes, nodes)
		equal(t, "relationships", report.Relationships, relationships)
		const contextNodes = 2 // h, and the first event that is not due
		documents := f.server.Count(f.server.Prefix+"-nodes") + f.server.Count(f.server.Prefix+"-rels")
		equal(t, "documents", documents, nodes.Due+relationships.Due+contextNodes)
	}
	t.Logf("kills by stage: %v", kills)
}

// startedOver reports whether a process began another run, or went back within a stage.
func startedOver(before, after *runs.ArchiveState) bool {
	if before == nil {
		return false
	}
	wentBack := after.Stage == before.Stage && after.Cursor().Compare(before.Cursor()) < 0
	return after.Report.Run != before.Report.Run || wentBack
}

// A purgeProcess is a purge by the real program.
type purgeProcess struct {
	command        *exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan error
}

func (p *purgeProcess) wasKilled() bool { return p.command.ProcessState.ExitCode() == -1 }

func (f *fixture) startPurgeProcess() *purgeProcess {
	process := &purgeProcess{
		command: f.command("batch_size: 10, max_rate: 1000, "+eventRule, "archive", "--delete", "--yes"),
		ended:   make(chan error, 1),
	}
	process.command.Stdout = &process.stdout
	process.command.Stderr = &process.stderr
	f.check(process.command.Start())
	go func() { process.ended <- process.command.Wait() }()
	return process
}

// killAtStage kills a process a random moment after it has taken the lease and reached a stage, unless it ends first.
func (f *fixture) killAtStage(process *purgeProcess, stage runs.Stage, previousOwner string, random *rand.Rand) {
	for len(process.ended) == 0 {
		control := f.control()
		running := control.Owner != previousOwner && control.Archiving != nil
		if running && slices.Index(killStages, control.Archiving.Stage) >= slices.Index(killStages, stage) {
			time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
			_ = process.command.Process.Kill() // It may have ended meanwhile.
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// command returns the real program, set up for the fixture's servers.
func (f *fixture) command(settings string, args ...string) *exec.Cmd {
	file := filepath.Join(f.t.TempDir(), "coldgraph.yaml")
	content := "archive: {before: 2023, lease: 3s, max_delete_percent: 100, " + settings + "}"
	f.check(os.WriteFile(file, []byte(content), 0o600))
	args = append(args, "--config", file, "--json")
	command := exec.CommandContext(f.t.Context(), testbed.Binary(f.t), args...)
	command.Env = []string{
		"COLDGRAPH_NEO4J_URL=" + f.URL,
		"COLDGRAPH_NEO4J_PASSWORD=" + f.Password,
		"COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES=false",
		"COLDGRAPH_ELASTICSEARCH_URL=" + f.server.URL,
		"COLDGRAPH_ELASTICSEARCH_PREFIX=" + f.server.Prefix,
		"GORACE=atexit_sleep_ms=0",
	}
	return command
}
