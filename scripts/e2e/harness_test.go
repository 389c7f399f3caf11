package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The exit codes that docs/commands.md promises. They are written out here, so that a change to the product's fails.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitIncomplete  = 3
	exitRefused     = 4 // by a guard
	exitBusy        = 5 // another run has the lease
	exitTimeLimit   = 6
	exitInterrupted = 130

	exitKilled = -1 // what os/exec reports for a process that a signal ended
)

// A site is one installation: a working folder with a settings file, and an archive of its own.
type site struct {
	t       *testing.T
	dir     string
	env     []string
	archive *testbed.Archive
	binary  string // if it is not this commit's
}

// newSite writes settings to coldgraph.yaml. The servers are named by variables, so that settings can leave them out.
func newSite(t *testing.T, settings string) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), archive: testbed.Elasticsearch(t)}
	s.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "COLDGRAPH_") })
	s.setEnv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	s.setEnv("COLDGRAPH_ELASTICSEARCH_URL", s.archive.URL)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PREFIX", s.archive.Prefix)
	s.setEnv("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "false")
	s.setEnv("COLDGRAPH_ARCHIVE_LEASE", "3s")
	s.setEnv("COLDGRAPH_SNAPSHOTS_WORK_DIR", filepath.Join(s.dir, "work"))
	s.configure(settings)
	return s
}

func (s *site) configure(settings string) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.dir, "coldgraph.yaml"), []byte(settings), 0o600))
}

// setEnv sets an environment variable for later commands. Copies of the site do not get it.
func (s *site) setEnv(name, value string) { s.env = append(slices.Clone(s.env), name+"="+value) }

// withEnv returns a copy of the site with other variables, given as names and values in turn.
func (s *site) withEnv(variables ...string) *site {
	other := *s
	for i := 0; i < len(variables); i += 2 {
		other.setEnv(variables[i], variables[i+1])
	}
	return &other
}

// useSource makes a graph the site's source, and returns it.
func (s *site) useSource(source *testbed.Graph) *testbed.Graph {
	s.setEnv("COLDGRAPH_NEO4J_URL", source.URL)
	s.setEnv("COLDGRAPH_NEO4J_PASSWORD", source.Password)
	return source
}

// A process is a run of the binary. It is killed when the test ends.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
	ended          chan struct{}
}

// An output can be read while it is written.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// start starts a command, and does not wait for it.
func (s *site) start(args ...string) *process {
	s.t.Helper()
	binary := s.binary
	if binary == "" {
		binary = testbed.Binary(s.t)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...), t: s.t, ended: make(chan struct{})}
	p.Dir = s.dir
	p.Env = s.env
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	s.t.Cleanup(cancel)
	must(s.t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	s.t.Cleanup(p.kill)
	return p
}

// run runs a command to its end, and requires the exit code.
func (s *site) run(code int, args ...string) *process {
	s.t.Helper()
	return s.start(args...).expect(code)
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// wait returns the exit code, or exitKilled.
func (p *process) wait() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// printed returns the standard output, followed by the standard error.
func (p *process) printed() string { return p.stdout.String() + p.stderr.String() }

func (p *process) commandLine() string { return "coldgraph " + strings.Join(p.Args[1:], " ") }

// expect waits for the process to end, and requires the exit code.
func (p *process) expect(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("%s: exit %d, want %d\n%s", p.commandLine(), got, code, p.printed())
	}
	return p
}

// says requires each phrase in what the process printed.
func (p *process) says(phrases ...string) *process {
	p.t.Helper()
	for _, phrase := range phrases {
		if printed := p.printed(); !strings.Contains(printed, phrase) {
			p.t.Errorf("%s does not say %q:\n%s", p.commandLine(), phrase, printed)
		}
	}
	return p
}

// logOutput copies the standard output to the test's log, for a person to read.
func (p *process) logOutput() {
	p.t.Helper()
	p.t.Log(&p.stdout)
}

// awaitLog waits until the standard error meets a condition. It fails at once if the process ends.
func (p *process) awaitLog(what string, holds func(log string) bool) {
	p.t.Helper()
	eventually(p.t, "the log has "+what, func() bool {
		if p.hasEnded() {
			p.t.Fatalf("the process ended before its log had %s:\n%s", what, &p.stderr)
		}
		return holds(p.stderr.String())
	})
}

// decode reads the one JSON value that a command printed.
func decode[T any](p *process) (value T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.t.Fatalf("%v in:\n%s", err, &p.stdout)
	}
	return value
}

// eventually waits for a condition. The limit only keeps a broken test from hanging.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(5 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// must ends the test on an error.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// newBareSite has no settings file, and neither a source nor a Docker engine that answers.
func newBareSite(t *testing.T) *site {
	s := newSite(t, "")
	s.setEnv("COLDGRAPH_NEO4J_URL", "bolt://"+closedPort(t))
	s.setEnv("COLDGRAPH_SNAPSHOTS_DOCKER_HOST", "tcp://"+closedPort(t))
	must(t, os.Remove(filepath.Join(s.dir, config.DefaultFile)))
	return s
}

// closedPort returns a loopback address at which nothing answers.
func closedPort(t *testing.T) string {
	port, _, _ := strings.Cut(testbed.FreePorts(t, 1), "-")
	return "127.0.0.1:" + port
}
