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

// command is the real program, on the rig's servers.
func (r *rig) command(settings string, args ...string) *exec.Cmd {
	file := filepath.Join(r.t.TempDir(), "coldgraph.yaml")
	r.check(os.WriteFile(file, []byte("archive: {before: 2023, lease: 3s, max_delete_percent: 100, "+settings+"}"), 0o600))
	command := exec.CommandContext(r.t.Context(), testbed.Binary(r.t), append(args, "--config", file, "--json")...)
	command.Env = []string{
		"COLDGRAPH_NEO4J_URL=" + r.URL, "COLDGRAPH_NEO4J_PASSWORD=" + r.Password, "COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES=false",
		"COLDGRAPH_ELASTICSEARCH_URL=" + r.server.URL, "COLDGRAPH_ELASTICSEARCH_PREFIX=" + r.server.Prefix, "GORACE=atexit_sleep_ms=0",
	}
	return command
}

func (r *rig) control() (control runs.Control) {
	_, _ = r.job.Archive.Load(r.t.Context(), runs.ControlID, &control) // it fails while the index is being created
	return control
}

func TestKilledAtRandomMoments(t *testing.T) {
	random, kills := rand.New(rand.NewPCG(4, 4)), map[runs.Stage]int{}
	for left := testbed.Scale(4, 50); left > 0; {
		r := newRig(t, eventRule)
		nodes, links := r.fillChain(testbed.Scale(150, 600))
		original := slices.Sorted(slices.Values(r.live()))
		var report runs.Report
		// Each process is killed a moment after it has reached a stage, so that the kills fall on all of them.
		aims := []runs.Stage{runs.StageCopyNodes, runs.StageCopyRelationships, runs.StagePurgeNodes, runs.StagePurgeNodes, runs.StagePurgeNodes, runs.StagePurgeNodes, runs.StagePurgeNodes, runs.StagePurgeRelationships}
		for life := 0; report.State != runs.Finished; life++ {
			var stdout, stderr bytes.Buffer
			before := r.control()
			process := r.command("batch_size: 10, max_rate: 1000, "+eventRule, "archive", "--delete", "--yes")
			process.Stdout, process.Stderr = &stdout, &stderr
			r.check(process.Start())
			ended := make(chan error, 1)
			go func() { ended <- process.Wait() }()
			for left > 0 && life < len(aims) && len(ended) == 0 {
				now := r.control()
				if now.Owner != before.Owner && now.Archiving != nil && slices.Index(aims, now.Archiving.Stage) >= slices.Index(aims, aims[life]) {
					time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
					_ = process.Process.Kill()
					break
				}
				time.Sleep(20 * time.Millisecond)
			}
			err := <-ended
			after := r.control()
			switch {
			case err == nil:
				r.check(json.Unmarshal(stdout.Bytes(), &report))
			case process.ProcessState.ExitCode() != -1:
				t.Fatalf("%v: %s", err, &stderr)
			case after.Archiving == nil: // killed after its last save
				filed, err := runs.FindRun(t.Context(), r.job.Archive, after.LastRun)
				r.check(err)
				report = *filed
			default:
				left--
				kills[after.Archiving.Stage]++
				if before.Archiving != nil && (after.Archiving.Report.Run != before.Archiving.Report.Run || (after.Archiving.Stage == before.Archiving.Stage && after.Archiving.Cursor < before.Archiving.Cursor)) {
					t.Fatalf("the run started over: %+v, then %+v", before.Archiving, after.Archiving)
				}
			}
			// The source is read first: what a commit in flight then deletes is in the archive.
			both := append(r.live(), r.archived()...)
			equal(t, "source and archive together", slices.Compact(slices.Sorted(slices.Values(both))), original)
		}
		r.balanced(&report)
		equal(t, "the receipt", []runs.Counts{report.Nodes, report.Relationships}, []runs.Counts{nodes, links})
		equal(t, "documents", r.server.Count(r.server.Prefix+"-nodes")+r.server.Count(r.server.Prefix+"-rels"), nodes.Due+links.Due+2)
	}
	t.Logf("kills by stage: %v", kills)
}
