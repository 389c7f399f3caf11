package cli

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	drawEvery = 100 * time.Millisecond
	logEvery  = 10 * time.Second
	barWidth  = 24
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
				case a.console.terminal && reading.Waiting != "": // the log says for what
					a.console.setStatus(bar(reading) + plain(reading.Phase) + "  waiting for another transaction")
				case a.console.terminal:
					a.console.setStatus(bar(reading) + plain(reading.Phase) + "  " + pace(reading, now))
				case reading.Phase != loggedPhase || now.Sub(loggedAt) >= logEvery:
					loggedPhase, loggedAt = reading.Phase, now
					slog.Info(strings.TrimSuffix(reading.Phase+": "+pace(reading, now), ": "))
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

func bar(reading progress.Reading) string {
	filled := int(reading.Fraction() * barWidth)
	return strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " "
}

// pace gives "42%, 120,000 entities, 31,000/s, 12s left", as far as each is known.
func pace(reading progress.Reading, now time.Time) string {
	var parts []string
	if reading.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d%%", int(reading.Fraction()*100)))
	}
	if reading.Entities > 0 {
		parts = append(parts, humanize.Comma(reading.Entities)+" entities", humanize.Comma(int64(reading.Rate(now)))+"/s")
	}
	if left, known := reading.Left(now); known {
		parts = append(parts, left.Round(time.Second).String()+" left")
	}
	return strings.Join(parts, ", ")
}
