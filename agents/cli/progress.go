package cli

import (
	"log/slog"
	"time"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	drawEvery = 100 * time.Millisecond
	logEvery  = 10 * time.Second
)

// watch shows progress until stop is called: as a bar on a terminal, and elsewhere as a log line for each phase and
// every few seconds.
func (a *app) watch(read func() progress.Reading) (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticks := time.NewTicker(drawEvery)
		defer ticks.Stop()
		var loggedPhase string
		var loggedAt time.Time
		for {
			select {
			case <-done:
				return
			case now := <-ticks.C:
				switch reading := read(); {
				case reading.Phase == "":
				case a.console.terminal:
					a.console.setStatus(render.ProgressBar(reading, now))
				case reading.Phase != loggedPhase || now.Sub(loggedAt) >= logEvery:
					loggedPhase, loggedAt = reading.Phase, now
					slog.Info(render.ProgressMessage(reading, now))
				}
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
		if a.console.terminal {
			a.console.setStatus("")
		}
	}
}
