package launch

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"
)

// scriptPrefix begins the lines that start.sh addresses to coldgraph.
const scriptPrefix = "coldgraph: "

// A containerOutput follows what a container prints. It is safe for concurrent use.
type containerOutput struct {
	// messages are the script's lines, without scriptPrefix.
	messages chan string

	// Each message begins a new stage of the script, and clears these.
	mutex           sync.Mutex
	serverStartedAt time.Time
	errorLine       string // the line that most likely says why the container stopped
}

func newContainerOutput() *containerOutput {
	const room = 8 // The script has fewer messages than this.
	return &containerOutput{messages: make(chan string, room)}
}

// follow reads lines until the stream ends.
func (o *containerOutput) follow(stream io.Reader) {
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		o.addLine(strings.TrimRight(line, "\r\n"))
	}
}

func (o *containerOutput) addLine(line string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	message, fromScript := strings.CutPrefix(line, scriptPrefix)
	switch {
	case fromScript:
		o.serverStartedAt = time.Time{}
		o.errorLine = ""
		select {
		case o.messages <- message:
		default:
		}
	case strings.HasSuffix(line, " Started."), strings.Contains(line, `"Started."`): // as text, or as JSON
		o.serverStartedAt = time.Now()
	case errorRank(line) >= max(1, errorRank(o.errorLine)):
		o.errorLine = line
	}
}

// serverStarted says whether and when the current stage's server logged that it had started.
func (o *containerOutput) serverStarted() (at time.Time, started bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.serverStartedAt, !o.serverStartedAt.IsZero()
}

// likelyError returns the last line of the highest errorRank in the current stage.
func (o *containerOutput) likelyError() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.errorLine
}

var (
	rootCausePattern  = regexp.MustCompile(`^Caused by|Error: |Unrecognized setting|No space left|OutOfMemoryError`)
	errorWordPattern  = regexp.MustCompile(`(?i)^\S.*(error|exception|fail|invalid|denied|not found)|^error`)
	unindentedPattern = regexp.MustCompile(`^\S`) // The frames of a stack trace are indented.
)

// errorRank says how likely a line is to tell why the container stopped, from 0 (not at all) to 3.
func errorRank(line string) int {
	switch {
	case strings.HasPrefix(line, "Picked up "), strings.HasPrefix(line, "Run with "):
		return 0 // The JVM echoes its options, and neo4j-admin suggests --verbose.
	case rootCausePattern.MatchString(line):
		return 3
	case errorWordPattern.MatchString(line):
		return 2
	case unindentedPattern.MatchString(line):
		return 1
	}
	return 0
}
