package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// commandLimit is longer than any wait of coldgraph's that the soak can cause.
const commandLimit = 4 * time.Minute

// A soak is one round: a new graph and archive, and a sequence of steps that a seed chooses.
type soak struct {
	*site
	model
	source *testbed.Graph
	random *rand.Rand
	long   bool

	disk    string // holds --out and work_dir
	mounted bool

	ambush   ambush
	struck   bool                                    // in the step at hand
	messages map[soakCommand]map[testbed.Message]int // how many each command sent last time

	// The archive, as last observed.
	newest    map[string]storedFact // by uuid
	receipts  []storedReceipt
	documents int

	began   time.Time
	figures map[string]int
}

// TestSoak drives the binary through random application writes, commands and faults, and checks the source and the
// archive against a model after each. A seed fixes the choices, though not the servers' timing.
//
//	COLDGRAPH_SOAK_SEED      the first round's seed; each later round takes the next
//	COLDGRAPH_SOAK_DURATION  such as 12m: rounds go on for that long. Without it there is one, with each quick fault once
//	COLDGRAPH_SOAK_RESTART   1 says that nothing else uses the servers, and adds their restarts and snapshots
func TestSoak(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("COLDGRAPH_SOAK_DURATION"), "0"))
	if err != nil {
		t.Fatalf("COLDGRAPH_SOAK_DURATION: %v", err)
	}
	seed := uint64(1)
	if given := os.Getenv("COLDGRAPH_SOAK_SEED"); given != "" {
		if seed, err = strconv.ParseUint(given, 10, 64); err != nil {
			t.Fatalf("COLDGRAPH_SOAK_SEED: %v", err)
		}
	} else if duration > 0 {
		seed = rand.Uint64N(1e9)
	}
	testbed.Binary(t)
	figures, began := map[string]int{}, time.Now()
	for more := true; more; seed++ {
		more = t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := newSoak(t, seed, duration > 0, figures)
			faults := s.faults()
			if s.long && os.Getenv("COLDGRAPH_SOAK_RESTART") == "1" {
				for _, slow := range slowFaults(seed) {
					faults = slices.Insert(faults, s.random.IntN(len(faults)/2), slow)
				}
			}
			for _, fault := range faults {
				if s.long && time.Since(began) > duration {
					break
				}
				s.suffer(fault)
			}
		}) && time.Since(began) < duration
		figures["rounds"]++
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		t.Logf("%6d %s", figures[name], name)
	}
}

func newSoak(t *testing.T, seed uint64, long bool, figures map[string]int) *soak {
	s := &soak{
		site: newSite(t, soakRules), model: model{entities: map[string]*tracked{}, written: map[fact]bool{}},
		random: rand.New(rand.NewPCG(seed, 0)), long: long, messages: map[soakCommand]map[testbed.Message]int{}, figures: figures,
	}
	s.source, s.began = s.use(testbed.Neo4j(t)), time.Now()
	s.set("COLDGRAPH_NEO4J_URL", testbed.BoltFaultProxy(t, s.source.URL, s.ambush.trap))
	s.set("COLDGRAPH_ELASTICSEARCH_URL", testbed.SearchFaultProxy(t, s.archive.URL, 10, s.ambush.trap))
	t.Cleanup(func() { s.ambush.disarm() })
	s.mountDisk()
	if long {
		s.hostSnapshots(1)
	}
	if s.random.IntN(2) == 0 {
		s.source.Run("CREATE CONSTRAINT FOR (o:Order) REQUIRE o.uuid IS UNIQUE")
	}
	s.work()
	s.work()
	for _, command := range []soakCommand{soakCopy, soakPurge, soakExport, soakRestore} {
		s.take(command, nil)
	}
	return s
}

// suffer takes steps until one of them has met the fault.
func (s *soak) suffer(fault soakFault) {
	for range 4 {
		s.work()
		command := pick(s, fault.commands...)
		if command != soakCopy && command != soakPurge && len(s.purgedIn(0)) < 30 {
			s.take(soakPurge, nil)
		} else if s.long && s.random.IntN(3) == 0 {
			s.take(pick(s, soakCopy, soakCopy, soakExport), nil)
			s.work()
		}
		if s.take(command, &fault) {
			return
		}
	}
	s.figures["faults that missed"]++
}

func pick[T any](s *soak, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soak) logf(format string, args ...any) {
	s.t.Helper()
	s.t.Logf("%6.1fs %s", time.Since(s.began).Seconds(), strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (s *soak) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// await returns once the process has ended.
func (s *soak) await(p *process) *process {
	select {
	case <-p.ended:
	case <-time.After(commandLimit):
		s.hung(p)
	}
	return p
}

func (s *soak) hung(p *process) {
	_ = p.Process.Signal(syscall.SIGQUIT) // prints where it waits
	p.wait()
	s.t.Fatalf("coldgraph %v hangs:\n%s", p.Args[1:], &p.stderr)
}
