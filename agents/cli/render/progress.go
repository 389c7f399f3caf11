package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/coldgraph/coldgraph/archival/progress"
)

// barWidth is the length of the progress bar in characters.
const barWidth = 24

// ProgressBar gives the status line for a terminal: a bar, the phase and its pace.
func ProgressBar(reading progress.Reading, now time.Time) string {
	filled := int(reading.Fraction() * barWidth)
	bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
	detail := pace(reading, now)
	if reading.Waiting != "" {
		detail = "held up" // The log says by what.
	}
	return bar + " " + Escape(reading.Phase) + "  " + detail
}

// ProgressMessage gives the phase and its pace as a message for the log.
func ProgressMessage(reading progress.Reading, now time.Time) string {
	detail := pace(reading, now)
	if detail == "" {
		return reading.Phase
	}
	return reading.Phase + ": " + detail
}

// pace gives "42%, 120,000 entities, 31,000/s, 12s left", as far as each is known.
func pace(reading progress.Reading, now time.Time) string {
	var parts []string
	if reading.Total > 0 {
		parts = append(parts, percentDone(reading))
	}
	if reading.Entities > 0 {
		perSecond := int64(reading.Rate(now))
		parts = append(parts, humanize.Comma(reading.Entities)+" entities", humanize.Comma(perSecond)+"/s")
	}
	if left, known := reading.Left(now); known {
		parts = append(parts, left.Round(time.Second).String()+" left")
	}
	return strings.Join(parts, ", ")
}

func percentDone(reading progress.Reading) string {
	return fmt.Sprintf("%d%%", int(reading.Fraction()*100))
}
