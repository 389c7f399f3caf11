package docker

import (
	"os/exec"
	"testing"

	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/transfer/snapshot/enginetest"
)

func TestContract(t *testing.T) {
	enginetest.Run(t, enginetest.Subject{
		Open: func(t *testing.T, settings config.Snapshots, prefix string) snapshot.Engine {
			engine, err := Open(settings, prefix)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(engine.Close)
			return engine
		},
		Exec: func(id string, command ...string) error {
			return exec.Command("docker", append([]string{"exec", id}, command...)...).Run()
		},
		TakeAway: func(id string) error { return exec.Command("docker", "rm", "--force", "--volumes", id).Run() },
	})
}
