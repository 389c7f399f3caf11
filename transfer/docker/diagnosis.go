package docker

import (
	"os"
	"strings"

	"github.com/docker/docker/client"
)

func wantsTLS() bool { return os.Getenv(client.EnvTLSVerify)+os.Getenv("DOCKER_TLS") != "" }

// Unencrypted reports whether the engine is reached over TCP without TLS.
func (e *Engine) Unencrypted() bool {
	return strings.HasPrefix(e.Address(), "http://") || strings.HasPrefix(e.Address(), "tcp://") && !wantsTLS()
}

// CheckReach fails if this process could not reach a snapshot in order to verify it.
func (e *Engine) CheckReach() (err error) {
	if e.settings.Network == "" {
		_, err = e.publishedHost()
	}
	return err
}
