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

const clearLine = "\r\x1b[K"

// A console is standard error. On a terminal it keeps one status line below all else that is written.
type console struct {
	file     *os.File
	terminal bool

	mutex  sync.Mutex
	status string
}

func newConsole(file *os.File) *console {
	return &console{file: file, terminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (c *console) colored() bool { return c.terminal && os.Getenv("NO_COLOR") == "" }

// Write takes whole lines.
func (c *console) Write(lines []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.status == "" {
		return c.file.Write(lines)
	}
	_, err := c.file.WriteString(clearLine + string(lines) + c.status)
	return len(lines), err
}

func (c *console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }

// setStatus replaces the status line; "" removes it.
func (c *console) setStatus(line string) {
	if width, _, err := term.GetSize(int(c.file.Fd())); err == nil && width > 1 {
		line = fmt.Sprintf("%.*s", width-1, line)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.status = line
	_, _ = c.file.WriteString(clearLine + line)
}

// canAsk reports whether a person is there to answer.
func (c *console) canAsk() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(c.file.Fd()))
}

// show prints what a question is about.
func (c *console) show(describe func(io.Writer)) {
	var text strings.Builder
	describe(&text)
	c.printf("%s\n", &text)
}

// confirm asks a question to which only yes is a yes. Any other answer is an error that says what was left undone.
func (c *console) confirm(ctx context.Context, question, undone string) error {
	c.printf("%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not confirmed; " + undone)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
