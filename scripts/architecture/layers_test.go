package architecture

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/coldgraph/coldgraph/"
	root   = "../.."
)

// layers lists every package of the product, from the top. A package imports only from its own layer or from those
// below.
var layers = [][]string{
	// The commands, and what builds all else from the settings.
	{"agents/cmd/coldgraph", "agents/cli", "agents/cli/render", "agents/app", "agents/setup"},
	// What serves people and other programs.
	{"agents/doctor", "agents/insights/convert", "agents/insights/importer", "ui", "ui/chart"},
	{"ui/auth", "ui/gateway"},
	{"ui/gateway/bolt", "ui/gateway/cypher"},
	{"agents/scheduler", "agents/snapshotqueue", "agents/monitor", "agents/supervision"},
	{"agents/messages", "agents/rabbit", "agents/scheduler/heartbeat"},
	// The ways out of the archive.
	{"transfer/docker", "transfer/kubernetes"},
	{"transfer/snapshot/launch"},
	{"transfer/snapshot", "transfer/snapshot/agent", "transfer/restore"},
	{"transfer/csvexport", "transfer/parquetexport"},
	{"transfer/exportdir"},
	// Erasure and expiry.
	{"archival/lifecycle"},
	// Whole runs, and the checks of an archive.
	{"archival/job", "archival/plan", "archival/reconcile", "archival/find"},
	{"archival/backup", "archival/verify"},
	{"archival/purge", "archival/upgrade"},
	{"archival/copier"},
	// The reader of an archive, and the account of what that has lost.
	{"archival/rangeread", "archival/legalhold"},
	{"archival/subject"},
	{"archival/loss"},
	// What all kinds of run share.
	{"archival/guard", "archival/marker", "archival/placement", "archival/locate", "archival/scan"},
	{"archival/runs", "archival/audit", "archival/rules", "archival/throttle", "archival/waitnotice"},
	{"archival/identity", "archival/holders", "archival/protection"},
	// The reader of a graph.
	{"archival/probe"},
	// The two servers.
	{"archival/elastic", "archival/neo4jdb"},
	// The contracts, which do no I/O.
	{"archival", "archival/format", "archival/progress"},
	{"config", "config/when"},
	{"internal/usererror", "internal/idset", "internal/retry", "internal/sleep", "internal/words"},
	{"internal/batches", "internal/cache", "internal/sets", "internal/stall"},
}

// onlyImportedBy names the only packages that may import a path, or any path below it. It holds for their tests too.
var onlyImportedBy = map[string][]string{
	module + "archival/elastic":    {"agents/app", "agents/doctor"},
	module + "agents/insights":     {"agents/cli"},
	module + "transfer/docker":     {"agents/app", "agents/doctor"},
	module + "transfer/kubernetes": {"agents/app", "agents/doctor"},
	"k8s.io":                       {"transfer/kubernetes"},
	"github.com/neo4j":             {"archival/neo4jdb"},
	"github.com/elastic":           {"archival/elastic"},
	"github.com/docker":            {"transfer/docker"},
	"github.com/containerd":        {"transfer/docker"},
	"github.com/parquet-go":        {"transfer/parquetexport"},
	"github.com/rabbitmq":          {"agents/rabbit"},
	"github.com/coreos":            {"ui/auth"},
	"github.com/spf13":             {"agents/cli"},
}

// A goPackage is what `go list` says of a package.
type goPackage struct {
	ImportPath                         string
	Imports, TestImports, XTestImports []string
}

func (p goPackage) name() string { return strings.TrimPrefix(p.ImportPath, module) }

// isProduct is false for the tools and for the packages that only tests import.
func isProduct(name string) bool {
	return !isWithin(name, "scripts") && !strings.HasSuffix(name, "test")
}

func isWithin(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

func TestLayers(t *testing.T) {
	packages := listProduct(t)
	for _, listed := range slices.Concat(layers...) {
		if !slices.ContainsFunc(packages, func(p goPackage) bool { return p.name() == listed }) {
			t.Errorf("the layers list %s, which does not exist", listed)
		}
	}
	for _, p := range packages {
		if layerOf(p.name()) < 0 {
			t.Errorf("%s is in no layer; add it to the list", p.name())
			continue
		}
		for _, path := range p.Imports {
			checkLayer(t, p, path)
		}
		for _, path := range slices.Concat(p.Imports, p.TestImports, p.XTestImports) {
			checkPermitted(t, p, path)
		}
	}
}

func checkLayer(t *testing.T, importer goPackage, path string) {
	t.Helper()
	imported, isOurs := strings.CutPrefix(path, module)
	switch {
	case !isOurs:
	case !isProduct(imported):
		t.Errorf("%s imports %s, which is only for tests and tools", importer.name(), imported)
	case layerOf(imported) < layerOf(importer.name()):
		t.Errorf("%s imports %s, which is in a higher layer", importer.name(), imported)
	}
}

func checkPermitted(t *testing.T, importer goPackage, path string) {
	t.Helper()
	for restricted, permitted := range onlyImportedBy {
		fromOutside := isWithin(path, restricted) && !isWithin(importer.ImportPath, restricted)
		if fromOutside && !slices.Contains(permitted, importer.name()) {
			t.Errorf("%s imports %s, which only %s may", importer.name(), path, strings.Join(permitted, " and "))
		}
	}
}

func listProduct(t *testing.T) (packages []goPackage) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Imports,TestImports,XTestImports", "./...")
	list.Dir = root
	list.Stderr = t.Output()
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if isProduct(p.name()) {
			packages = append(packages, p)
		}
	}
	return packages
}
