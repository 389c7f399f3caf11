package docker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	cliconfig "github.com/docker/cli/cli/config"
	"github.com/docker/docker/client"

	"github.com/coldgraph/coldgraph/config"
)

// useDockerSettings gives the docker command this config.json, and no other choice of an engine.
func useDockerSettings(t *testing.T, text string) {
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
	before := cliconfig.Dir()
	t.Cleanup(func() { cliconfig.SetDir(before) })
	cliconfig.SetDir(t.TempDir())
	if err := os.WriteFile(filepath.Join(cliconfig.Dir(), "config.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAMissingContextFailsEachCallButNotOpen(t *testing.T) {
	useDockerSettings(t, `{"currentContext": "gone"}`)
	engine, err := Open(config.Snapshots{}, "prefix")
	if err != nil {
		t.Fatal(err)
	}
	_, identifyErr := engine.Identify(t.Context())
	_, listErr := engine.Containers(t.Context())
	for _, err := range []error{identifyErr, listErr} {
		if err == nil || !strings.HasPrefix(err.Error(), "cannot use the Docker context gone") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWithoutAContextTheEngineIsTheLocalOne(t *testing.T) {
	for _, text := range []string{`{}`, `{"currentContext": "default"}`, `{"currentContext": `} {
		useDockerSettings(t, text)
		found, err := findEndpoint("")
		if err != nil || found.host != client.DefaultDockerHost {
			t.Errorf("%s: got %q, %v", text, found.host, err)
		}
	}
}

func TestABadAddressIsRefusedAndNotRepeated(t *testing.T) {
	for _, host := range []string{"fd://", "hunter2", "ssh://ada:hunter2@host", "ssh://ada:hunter2@host:port"} {
		t.Setenv("DOCKER_HOST", host)
		_, err := Open(config.Snapshots{}, "prefix")
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", host, err)
		}
	}
}
