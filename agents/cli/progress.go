package cli

import (
	"log/slog"
	"sync"
	"time"

	"github.com/coldgraph/coldgraph/agents/cli/render"
	"github.com/coldgraph/coldgraph/archival/progress"
)

const (
	progressReadInterval = 100 * time.Millisecond
	progressLogInterval  = 10 * time.Second
)

// showProgress shows what read returns, until stop is called: as a bar on a terminal, and elsewhere in the log.
func (c *console) showProgress(read func() progress.Reading) (stop func()) {
	stopping := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() { c.followProgress(read, stopping) })
	return func() {
		close(stopping)
		showing.Wait()
		if c.hasStatusLine {
			c.setStatus("")
		}
	}
}

func (c *console) followProgress(read func() progress.Reading, stopping <-chan struct{}) {
	ticker := time.NewTicker(progressReadInterval)
	defer ticker.Stop()
	var log progressLog
	for {
		select {
		case <-stopping:
			return
		case now := <-ticker.C:
			reading := read()
			if reading.Phase == "" {
				continue
			}
			if c.hasStatusLine {
				c.setStatus(render.ProgressBar(reading, now))
			} else {
				log.update(reading, now)
			}
		}
	}
}

// A progressLog logs a line when the phase changes, and then one every progressLogInterval.
type progressLog struct {
	phase    string
	loggedAt time.Time
}

func (l *progressLog) update(reading progress.Reading, now time.Time) {
	if reading.Phase == l.phase && now.Sub(l.loggedAt) < progressLogInterval {
		return
	}
	l.phase = reading.Phase
	l.loggedAt = now
	slog.Info(render.ProgressMessage(reading, now))
}
