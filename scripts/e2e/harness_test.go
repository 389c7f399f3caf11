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

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A site is one installation: a working folder with a settings file, and an archive of its own.
type site struct {
	t       *testing.T
	dir     string
	env     []string
	archive *testbed.Archive
}

// newSite writes settings to coldgraph.yaml. The servers are named by variables, so that settings can leave them out.
func newSite(t *testing.T, settings string) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), archive: testbed.Elasticsearch(t)}
	s.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "COLDGRAPH_") })
	s.set("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
	s.set("COLDGRAPH_ELASTICSEARCH_URL", s.archive.URL)
	s.set("COLDGRAPH_ELASTICSEARCH_PREFIX", s.archive.Prefix)
	s.set("COLDGRAPH_ELASTICSEARCH_PLAIN_ALIASES", "false")
	s.set("COLDGRAPH_ARCHIVE_LEASE", "3s")
	s.set("COLDGRAPH_SNAPSHOTS_WORK_DIR", filepath.Join(s.dir, "work"))
	s.configure(settings)
	return s
}

func (s *site) configure(settings string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, "coldgraph.yaml"), []byte(settings), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// set gives later commands a variable.
func (s *site) set(name, value string) { s.env = append(slices.Clone(s.env), name+"="+value) }

// use makes a graph the source.
func (s *site) use(source *testbed.Graph) *testbed.Graph {
	s.set("COLDGRAPH_NEO4J_URL", source.URL)
	s.set("COLDGRAPH_NEO4J_PASSWORD", source.Password)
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

func (s *site) start(args ...string) *process {
	s.t.Helper()
	binary := testbed.Binary(s.t)
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	p := &process{Cmd: exec.CommandContext(ctx, binary, args...), t: s.t, ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, s.env, &p.stdout, &p.stderr
	s.t.Cleanup(cancel)
	if err := p.Start(); err != nil {
		s.t.Fatal(err)
	}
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

// wait returns the exit code, or -1 after a kill.
func (p *process) wait() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (p *process) expect(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("coldgraph %s: exit %d, want %d\n%s%s", strings.Join(p.Args[1:], " "), got, code, &p.stdout, &p.stderr)
	}
	return p
}

// says requires each phrase in what the process printed.
func (p *process) says(phrases ...string) *process {
	p.t.Helper()
	for _, phrase := range phrases {
		if printed := p.stdout.String() + p.stderr.String(); !strings.Contains(printed, phrase) {
			p.t.Errorf("coldgraph %s does not say %q:\n%s", strings.Join(p.Args[1:], " "), phrase, printed)
		}
	}
	return p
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
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// changed returns the site with other variables, given as names and values in turn.
func (s *site) changed(variables ...string) *site {
	other := *s
	for i := 0; i < len(variables); i += 2 {
		other.set(variables[i], variables[i+1])
	}
	return &other
}
