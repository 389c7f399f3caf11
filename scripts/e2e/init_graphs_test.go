package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
	"go.yaml.in/yaml/v3"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// A judgedGraph is a graph, with what a DBA would expect of a purge of all that is older than a year. Each query
// returns one column of nodes or relationships.
type judgedGraph struct {
	Graph []string `yaml:"graph"`
	InUse []string `yaml:"in_use"` // what must stay
	Old   []string `yaml:"old"`    // what must go
	// Keys lists, for a label, each property that would be a right key.
	Keys       map[string][]string `yaml:"keys"`
	Secrets    []string            `yaml:"secrets"`     // as archive.leave_out takes them
	OpenStatus []string            `yaml:"open_status"` // as Label.property
}

// TestInitOnShapes runs what init writes, unedited, on graphs that each show one kind of trap.
func TestInitOnShapes(t *testing.T) {
	testbed.SkipUnlessLong(t)
	judgeInit(t, "testdata/shapes/*.yaml")
}

// TestInitOnKnownSchemas does the same on small graphs in the schemas of public projects. Their verdicts are
// model-labelled.
func TestInitOnKnownSchemas(t *testing.T) {
	testbed.SkipUnlessLong(t)
	judgeInit(t, "testdata/schemas/*.yaml")
}

func judgeInit(t *testing.T, pattern string) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			var judged judgedGraph
			must(t, yaml.Unmarshal([]byte(readFile(t, file)), &judged))
			s := newBareSite(t)
			source := s.useSource(testbed.Neo4j(t))
			for _, statement := range judged.Graph {
				source.Run(statement)
			}
			inUse, old := entitiesOf(source, judged.InUse...), entitiesOf(source, judged.Old...)

			s.run(exitOK, "init", "--older-than", "1y").logOutput()
			text := readFile(t, filepath.Join(s.dir, config.DefaultFile))
			t.Log(text)
			written, err := config.Parse([]byte(text), nil)
			must(t, err)
			judged.requireSettings(t, written.Archive, text)

			purge := s.start("archive", "--delete", "--yes", "--max-delete-percent", "100")
			if code := purge.wait(); code != exitOK && (code != exitUsage || len(old) > 0) {
				t.Errorf("exit %d:\n%s", code, purge.printed())
			}
			requireFates(t, inUse, old, entitiesOf(source, "MATCH (n) RETURN n", "MATCH ()-[r]->() RETURN r"))
		})
	}
}

// entitiesOf gives the labels or the type of all that some queries return, by an id. A purge creates nothing but its
// marker, so no id comes to mean another entity.
func entitiesOf(source *testbed.Graph, queries ...string) map[string]string {
	entities := map[string]string{}
	for _, query := range queries {
		for _, row := range source.Run(query) {
			for _, value := range row {
				switch entity := value.(type) {
				case neo4j.Node:
					if !slices.Contains(entity.Labels, "_Coldgraph") {
						entities["node "+entity.ElementId] = strings.Join(entity.Labels, ":")
					}
				case neo4j.Relationship:
					entities["relationship "+entity.ElementId] = entity.Type
				}
			}
		}
	}
	return entities
}

func requireFates(t *testing.T, inUse, old, live map[string]string) {
	t.Helper()
	lost, left := map[string]int{}, map[string]int{}
	for id, name := range inUse {
		if _, isLive := live[id]; !isLive {
			lost[name]++
		}
	}
	for id, name := range old {
		if _, isLive := live[id]; isLive {
			left[name]++
		}
	}
	if len(lost) > 0 {
		t.Errorf("deleted, though in use: %v", lost)
	}
	if len(left) > 0 {
		t.Errorf("left in the source, though old: %v", left)
	}
}

func (j judgedGraph) requireSettings(t *testing.T, written config.Archive, text string) {
	t.Helper()
	for label, right := range j.Keys {
		key := written.Keys[label]
		if strings.Contains(text, "# "+label+" has the default key") {
			key = written.Keys[config.AnyLabel]
		}
		if len(key) != 1 || !slices.Contains(right, key[0]) {
			t.Errorf("the key of %s is %v, want one of %v", label, key, right)
		}
	}
	for _, secret := range j.Secrets {
		if !slices.Contains(written.LeaveOut, secret) {
			t.Errorf("leave_out lacks %s: %v", secret, written.LeaveOut)
		}
	}
	for _, status := range j.OpenStatus {
		_, property, _ := strings.Cut(status, ".")
		if !strings.Contains(text, fmt.Sprintf(" %s: [", property)) && !strings.Contains(text, "{"+property+": [") {
			t.Errorf("no unless names %s", status)
		}
	}
}
