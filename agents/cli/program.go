package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/coldgraph/coldgraph/agents/app"
	"github.com/coldgraph/coldgraph/config"
)

// A program is what all commands share: the global flags, and where to print.
type program struct {
	configPath string // --config
	json       bool   // --json

	stdout  io.Writer // for results
	console *console  // for progress, questions and logs

	argsAccepted bool // the command line was valid, so a later error is not about it
	jsonPrinted  bool // the one JSON value that --json allows has been printed
}

// Main runs one command and returns its exit code.
func Main(args []string) int {
	p := &program{stdout: os.Stdout, console: newConsole(os.Stderr)}
	configureLog(p.console, config.Default().Log) // until the settings are loaded
	root := newRootCommand(p)
	root.SetArgs(args)
	ctx := interruptibleContext(p.console)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if !p.argsAccepted {
		err = usagef("%w; see `%s --help`", err, command.CommandPath())
	}
	if ctx.Err() != nil && !errors.Is(err, errInterrupted) {
		err = fmt.Errorf("%w (%w)", errInterrupted, err)
	}
	p.printError(err)
	return exitCode(err)
}

// interruptibleContext returns a context that the first signal ends. A second signal ends the process at once, which
// is always safe.
func interruptibleContext(console *console) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		console.printf("Stopping; interrupt again to stop at once.\n")
		cancel(errInterrupted)
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}

// loadSettings reads the settings file and the environment, and makes the log follow them.
func (p *program) loadSettings() (*config.Config, error) {
	settings, err := config.Load(p.configPath, os.Environ())
	if err != nil {
		return nil, err
	}
	configureLog(p.console, settings.Log)
	return settings, nil
}

// openArchive loads the settings and connects to the archive. The caller closes it.
func (p *program) openArchive(ctx context.Context) (*config.Config, app.Archive, error) {
	settings, err := p.loadSettings()
	if err != nil {
		return nil, nil, err
	}
	archive, err := app.OpenArchive(ctx, settings.Elasticsearch)
	if err != nil {
		return nil, nil, err
	}
	return settings, archive, nil
}

// newDaemon loads the settings for a command that keeps running. The caller closes the daemon.
func (p *program) newDaemon() (*app.Daemon, error) {
	settings, err := p.loadSettings()
	if err != nil {
		return nil, err
	}
	return app.NewDaemon(settings, app.DaemonOptions{
		Version:      version(),
		ShowProgress: p.console.showProgress,
		ShowLogin:    p.console.showLogin,
	})
}
