package testbed

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// A Podman is an engine of the test's own. It runs as root, and without systemd.
type Podman struct {
	Host string // for DOCKER_HOST
	IP   string // where this machine reaches the ports that it publishes

	t testing.TB
}

// StartPodman starts an engine that has no image yet, and removes it when the test ends. All such engines have the same
// host name and the same data folder.
func StartPodman(t testing.TB) *Podman {
	t.Helper()
	Image(t)
	if runtime.GOOS != "linux" {
		skip(t, "Podman is tested on Linux only")
	}
	dir, err := os.MkdirTemp("", "podman") // The path of t.TempDir may be too long for a socket.
	check(t, "make a folder for Podman", err)
	// 198.18.0.0/15 is set aside for tests. Tests get different networks from their different ports.
	number := reservePorts(t, 1) % 512
	network := fmt.Sprintf("198.%d.%d", 18+number/256, number%256)

	script := exec.Command(filepath.Join(repositoryRoot(), "scripts", "testbed", "podman"), dir, network)
	var log bytes.Buffer
	script.Stderr = &log
	input, err := script.StdinPipe()
	check(t, "start Podman", err)
	output, err := script.StdoutPipe()
	check(t, "start Podman", err)
	check(t, "start Podman", script.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = script.Wait()
		if t.Failed() {
			t.Logf("Podman said:\n%s", &log)
		}
	})
	_, err = bufio.NewReader(output).ReadString('\n')
	check(t, "wait until Podman is ready", err)
	return &Podman{Host: "unix://" + dir + "/socket", IP: network + ".2", t: t}
}

// LoadImage copies Image from the Docker engine.
func (p *Podman) LoadImage() {
	p.t.Helper()
	const copyImage = `docker save "$0" | docker --host "$1" load`
	_, err := run(nil, "sh", "-c", copyImage, Image(p.t), p.Host)
	check(p.t, "copy the image to Podman", err)
}
