package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"testing"
)

// serveImage is a registry on loopback that has one image, of one empty file, for one login.
func serveImage(t *testing.T, user, password string) (image string) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	must(t, files.WriteHeader(&tar.Header{Name: "empty"}))
	must(t, files.Close())
	const docker = "application/vnd.docker."
	blobs := map[string]string{}
	store := func(content string) (digest string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		blobs[digest] = content
		return digest
	}
	describe := func(kind, content string) string {
		return fmt.Sprintf(`{"mediaType": %q, "size": %d, "digest": %q}`, docker+kind, len(content), store(content))
	}
	settings := fmt.Sprintf(
		`{"os": "linux", "architecture": %q, "config": {}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		runtime.GOARCH, store(layer.String()))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		docker+"distribution.manifest.v2+json",
		describe("container.image.v1+json", settings),
		describe("image.rootfs.diff.tar", layer.String()))
	store(manifest)
	blobs["latest"] = manifest

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			http.Error(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "wrong login"}]}`, http.StatusUnauthorized)
			return
		}
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", docker+"distribution.manifest.v2+json")
		}
		fmt.Fprint(w, blobs[path.Base(r.URL.Path)])
	}))
	t.Cleanup(registry.Close)
	image = registry.Listener.Addr().String() + "/private"
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", image).Run() })
	return image
}

func TestAPullWithARegistryLogin(t *testing.T) {
	const password = "open $esame:#@"
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	image := serveImage(t, "ada", password)
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", image)
	create := []string{"snapshot", "create", "q1", "--all"}

	s.run(exitFailed, create...).says("cannot be pulled", "snapshots.registry_user")
	s.setEnv("COLDGRAPH_SNAPSHOTS_REGISTRY_USER", "ada")
	s.withEnv("COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD", "wrong").
		run(exitFailed, create...).says("wrong login", "snapshots.registry_password")

	// The image holds no Neo4j, so the build fails after the pull.
	s.withEnv("COLDGRAPH_SNAPSHOTS_REGISTRY_PASSWORD", password).
		run(exitFailed, create...).says("is not a Neo4j image", "snapshots.image")
	s.dockerCLI("image", "inspect", image)
	s.requireSnapshots(0)
}
