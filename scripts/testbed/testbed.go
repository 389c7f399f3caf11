// Package testbed gives tests the real servers that scripts/stack runs, and graphs to put in them.
//
// Of the product it imports only the settings, so what it reports is independent of the code under test. A test that
// asks for a server whose variable is unset is skipped, or fails if COLDGRAPH_TEST_STRICT is 1.
package testbed

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// serverTimeout limits every single wait for a server.
const serverTimeout = 5 * time.Minute

// AMQP returns the URL of the broker, with its login.
func AMQP(t testing.TB) string {
	t.Helper()
	return variable(t, "AMQP_URL")
}

// Image returns the name of a local Neo4j image, for snapshots.
func Image(t testing.TB) string {
	t.Helper()
	return variable(t, "IMAGE")
}

// File writes a text to a new file, and returns its path.
func File(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, "write a file", os.WriteFile(path, []byte(text), 0o600))
	return path
}

// variable returns the value of COLDGRAPH_TEST_<name>. Without one it skips the test, or fails it in strict mode.
func variable(t testing.TB, name string) string {
	t.Helper()
	name = "COLDGRAPH_TEST_" + name
	value := os.Getenv(name)
	if value == "" {
		skipUnlessStrict(t, name+" is not set; scripts/test starts the servers")
	}
	return value
}

// skipUnlessStrict ends a test that lacks something which scripts/test provides.
func skipUnlessStrict(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("COLDGRAPH_TEST_STRICT") == "1" {
		t.Fatal(reason)
	}
	skip(t, reason)
}

// skip skips the test, and tells the person who runs it why.
func skip(t testing.TB, reason string) {
	t.Helper()
	if !testing.Verbose() {
		printToGoCommand(fmt.Sprintf("SKIP\t%s: %s\n", t.Name(), reason))
	}
	t.Skip(reason)
}

// printToGoCommand writes to the go command's own standard error, if it can. Without -v that command discards all that
// a passing package prints.
func printToGoCommand(line string) {
	stderr := fmt.Sprintf("/proc/%d/fd/2", os.Getppid())
	if runtime.GOOS != "linux" {
		stderr = "/dev/tty"
	}
	info, err := os.Stat(stderr)
	if err != nil || info.Mode().IsRegular() { // in a regular file the go command would write over the line
		return
	}
	out, err := os.OpenFile(stderr, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	_, _ = out.WriteString(line)
	_ = out.Close()
}

func check(t testing.TB, doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}

// timeoutContext ends after serverTimeout. It does not derive from the test's context, which is already cancelled
// during cleanup.
func timeoutContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), serverTimeout)
}

// run returns a program's standard output. The variables in env are added to its environment.
func run(env []string, program string, args ...string) (string, error) {
	ctx, cancel := timeoutContext()
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// repositoryRoot is found from this file, since a test may have changed its working folder.
func repositoryRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// lockFile takes a lock that all test processes of this user share. Closing the file releases it.
func lockFile(name string, flags int) (*os.File, error) {
	folder := filepath.Join(os.TempDir(), fmt.Sprintf("coldgraph-testbed-%d", os.Getuid()))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|flags); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
