package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// clearLine moves the cursor to the start of its line, and erases that line.
const clearLine = "\r\x1b[K"

// A console is standard error. On a terminal it keeps one status line below all else that is written. It is safe for
// concurrent use.
type console struct {
	file          *os.File
	hasStatusLine bool // the file is a terminal that can redraw a line

	mutex  sync.Mutex
	status string
}

func newConsole(file *os.File) *console {
	return &console{file: file, hasStatusLine: isTerminal(file) && os.Getenv("TERM") != "dumb"}
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}

func (c *console) usesColor() bool {
	return c.hasStatusLine && os.Getenv("NO_COLOR") == ""
}

// Write prints above the status line. It must be given whole lines.
func (c *console) Write(lines []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.status == "" {
		return c.file.Write(lines)
	}
	_, err := c.file.WriteString(clearLine + string(lines) + c.status)
	return len(lines), err
}

func (c *console) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(c, format, args...)
}

// setStatus replaces the status line. An empty line removes it.
func (c *console) setStatus(line string) {
	// A line that wrapped could not be erased, so it is cut to fit.
	width, _, err := term.GetSize(int(c.file.Fd()))
	if err == nil && width > 1 {
		line = fmt.Sprintf("%.*s", width-1, line)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.status = line
	_, _ = c.file.WriteString(clearLine + line)
}

// canAsk reports whether a person is there to answer.
func (c *console) canAsk() bool {
	return isTerminal(os.Stdin) && isTerminal(c.file)
}

// show prints what a question is about, and an empty line.
func (c *console) show(writeText func(io.Writer)) {
	var text strings.Builder
	writeText(&text)
	c.printf("%s\n", &text)
}

// confirm asks a question, and returns nil only for "y" or "yes". The error for any other answer ends with ifDeclined,
// which says what was not done.
func (c *console) confirm(ctx context.Context, question, ifDeclined string) error {
	c.printf("%s [y/N] ", question)
	// A read of standard input cannot be cancelled, so it runs apart and is abandoned after a signal.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed; " + ifDeclined)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// showLogin prints the web page's login link for a person at a terminal. It must never reach a log.
func (c *console) showLogin(link string) {
	// `docker run --tty` gives a terminal too, and logs it. But there the parent is process 1, or there is none.
	startedFromShell := os.Getppid() > 1
	if c.canAsk() && startedFromShell {
		c.printf("\nLog in at %s\n\n", link)
	}
}
