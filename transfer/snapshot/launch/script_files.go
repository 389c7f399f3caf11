package launch

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
	"github.com/coldgraph/coldgraph/config"
	"github.com/coldgraph/coldgraph/transfer/csvexport"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// These are paths in the container, which start.sh names too.
const (
	stateDir  = DataDir + "/coldgraph"
	importDir = stateDir + "/import"
	loginFile = DataDir + "/dbms/auth.ini"
)

// The options of the JVMs shorten their starts, which are most of the wait for a small snapshot.
const (
	// The image's own jars need no verifying. The optimising compiler waits for code that is hot after the start.
	longLivedJVMOptions = "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " +
		"-XX:-BytecodeVerificationRemote -XX:-AlwaysPreTouch " +
		"-XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000 -XX:Tier4CompileThreshold=150000"

	// These are for a JVM that lives for seconds. The other collectors are switched off by name, because the image
	// chooses one for the server and another for the importer. In Java 11, which 4.4 runs on, ZGC is experimental, and
	// cannot even be switched off without the unlock.
	shortLivedJVMOptions = longLivedJVMOptions + " -XX:TieredStopAtLevel=1 -XX:+UnlockExperimentalVMOptions " +
		"-XX:-UseG1GC -XX:-UseParallelGC -XX:-UseZGC -XX:-UseShenandoahGC -XX:+UseSerialGC"

	// maxQuickBuildEntities is the most that are imported and indexed in seconds.
	maxQuickBuildEntities = 500_000
)

// Within these limits, a container has room for the writable server to start while the importer runs.
const (
	maxOverlapEntities = 100_000
	minOverlapMemory   = 1536 << 20
)

// scriptFiles returns the content of the files that start.sh and the server read, by path.
func scriptFiles(
	settings config.Snapshots, spec snapshot.BuildSpec, server neo4jdb.Server, manifest *csvexport.Manifest,
) map[string]string {
	entities := countEntities(manifest)
	buildOptions := shortLivedJVMOptions
	if entities > maxQuickBuildEntities {
		buildOptions = longLivedJVMOptions
	}
	importArguments := manifest.ImportArguments(importDir, server.Major)

	files := map[string]string{
		loginFile:                      loginLine(spec.Password),
		stateDir + "/import-arguments": strings.Join(importArguments, "\x00") + "\x00",
		stateDir + "/serving.conf":     serverSettings(settings, server, spec.Ports, readOnly),
		stateDir + "/serving.options":  longLivedJVMOptions,
		stateDir + "/brief.options":    shortLivedJVMOptions,
		stateDir + "/build.options":    buildOptions,
	}
	// The script takes the presence of these two files as a switch.
	if entities <= maxOverlapEntities && settings.Memory >= minOverlapMemory {
		files[stateDir+"/overlap"] = ""
	}
	if needsWritableServer(server, manifest) {
		files[stateDir+"/writable.conf"] = serverSettings(settings, server, spec.Ports, writable)
	}
	return files
}

// needsWritableServer is always true for 4.4, which cannot open a store read-only as its importer has left it.
func needsWritableServer(server neo4jdb.Server, manifest *csvexport.Manifest) bool {
	return manifest.NeedsWrites() || server.Major == 4
}

func countEntities(manifest *csvexport.Manifest) int64 {
	return manifest.Nodes + manifest.ContextNodes + manifest.Relationships
}

// loginLine is what `neo4j-admin set-initial-password` writes. The image's NEO4J_AUTH would show the password in
// `docker inspect`, and put it on that command's line. An image that did not read this would refuse our login, which
// fails the build.
func loginLine(password config.Secret) string {
	const rounds = 1024
	salt := make([]byte, 32)
	_, _ = rand.Read(salt)
	hash := sha256.Sum256(append(salt, password...))
	for range rounds - 1 {
		hash = sha256.Sum256(hash[:])
	}
	return fmt.Sprintf("%s:SHA-256,%x,%x,%d:\n", snapshot.User, hash, salt, rounds)
}
