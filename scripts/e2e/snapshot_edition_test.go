package e2e

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/coldgraph/coldgraph/scripts/testbed"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// deriveImage builds an image from that of the tests, with one more instruction and the files in dir. Its name says
// nothing of its edition.
func (s *site) deriveImage(dir, instruction string) (name string) {
	name = s.archive.Prefix + ":derived"
	recipe := "FROM " + testbed.Image(s.t) + "\n" + instruction + "\n"
	must(s.t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(recipe), 0o600))
	s.dockerCLI("build", "--tag", name, dir)
	s.t.Cleanup(func() { s.dockerCLI("rmi", name) })
	return name
}

// requireRefusedEdition requires that a snapshot fails, leaves nothing, and never shows a password.
func (s *site) requireRefusedEdition() {
	s.t.Helper()
	s.run(exitFailed, "snapshot", "create", "q1", "--all").says(`"enterprise" edition`, "set snapshots.image")
	s.requireSnapshots(0)
	if failed := s.snapshot(snapshot.Failed, "show", "q1"); failed.Password != "" {
		s.t.Errorf("it has a password: %+v", failed)
	}
}

func TestAnImageThatDeclaresEnterpriseIsRefused(t *testing.T) {
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", s.deriveImage(t.TempDir(), "ENV NEO4J_EDITION=enterprise"))
	s.configure("snapshots: {env: {NEO4J_EDITION: community}}")

	s.expectFindings(exitFailed, `Docker/image fault "enterprise" edition`, "Docker/image fault set snapshots.image")
	s.requireRefusedEdition()
}

// The image declares Community, and its server calls itself Enterprise.
func TestAServerThatReportsEnterpriseIsRefused(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOrdersSite(t)
	s.enableSnapshots(1)
	dir := t.TempDir()
	const copyJar = `jar=$(readlink -f "$NEO4J_HOME"/lib/neo4j-common-[0-9]*.jar)
		install -m 644 "$jar" /out/in.jar && echo "$jar"`
	jar := s.dockerCLI("run", "--rm", "--entrypoint", "sh", "--volume", dir+":/out", testbed.Image(t), "-c", copyJar)
	renameEdition(t, filepath.Join(dir, "in.jar"), filepath.Join(dir, "out.jar"))
	s.setEnv("COLDGRAPH_SNAPSHOTS_IMAGE", s.deriveImage(dir, "COPY --chown=7474 out.jar "+jar))

	s.requireRefusedEdition()
}

// renameEdition copies the jar that has the editions' names, with "enterprise" in place of "community".
func renameEdition(t *testing.T, from, to string) {
	original, err := zip.OpenReader(from)
	must(t, err)
	defer original.Close()
	var jar bytes.Buffer
	changed := zip.NewWriter(&jar)
	for _, file := range original.File {
		if file.Name != "org/neo4j/common/Edition.class" {
			must(t, changed.Copy(file))
			continue
		}
		class, err := fs.ReadFile(original, file.Name)
		must(t, err)
		entry, err := changed.Create(file.Name)
		must(t, err)
		// In a class file, a text follows its length.
		_, err = entry.Write(bytes.ReplaceAll(class, []byte("\x09community"), []byte("\x0aenterprise")))
		must(t, err)
	}
	must(t, changed.Close())
	must(t, os.WriteFile(to, jar.Bytes(), 0o600))
}

// requireStaysReadOnly tries what would make a database writable on the Enterprise edition.
func requireStaysReadOnly(t *testing.T, served *testbed.Graph) {
	t.Helper()
	for _, statement := range []string{
		"CALL dbms.setConfigValue('server.databases.default_to_read_only', 'false')",
		"CALL dbms.setConfigValue('dbms.databases.default_to_read_only', 'false')", // its name in 4.4
		"ALTER DATABASE neo4j SET ACCESS READ WRITE",
		"CREATE DATABASE other",
		"CREATE OR REPLACE DATABASE neo4j",
		"CREATE ()",
	} {
		if _, err := served.Try(statement); err == nil {
			t.Errorf("the snapshot takes %s", statement)
		}
	}
}
