package main

import (
	"iter"
	"strconv"
	"strings"
)

// The columns that shapes change.
const (
	idColumn = iota
	labelsColumn
	uuidColumn
	timeColumn
	isoColumn
	toolColumn
	messageColumn = 12
)

const (
	hubLinks = 1_000_000
	idGap    = 50
)

// A shape bends the graph in one way. Each function is optional, and may change a row, or the header, in place.
type shape struct {
	event, branch, relationship func(g *graph, row []string, header bool)
	more                        func(g *graph) iter.Seq[[]string] // relationships
}

var shapes = map[string]shape{
	"plain":   {},
	"keyless": {event: renameKey, branch: renameKey},
	"iso": {event: func(_ *graph, row []string, header bool) {
		if header {
			row[timeColumn] = "inSightsTime"
		} else {
			row[timeColumn] = row[isoColumn]
		}
	}},
	"labels": {event: func(g *graph, row []string, header bool) {
		if !header {
			row[toolColumn] = "TOOL" + strconv.Itoa(g.rng.IntN(200))
			row[labelsColumn] += ";" + row[toolColumn]
		}
	}},
	"large": {event: func(g *graph, row []string, header bool) {
		var log strings.Builder
		for !header && log.Len() < 100_000 {
			log.WriteString(g.uuid() + " " + g.message() + ". ")
			row[messageColumn] = log.String()
		}
	}},
	"hub": {more: func(g *graph) iter.Seq[[]string] {
		return func(yield func([]string) bool) {
			for i := 0; i < hubLinks && yield([]string{"0", strconv.Itoa(1 + i%(g.eventCount-1)), "MENTIONS", g.uuid()}); i++ {
			}
		}
	}},
	"gaps": {event: spread(idColumn), branch: spread(idColumn), relationship: spread(0, 1)},
	"shuffled": {event: func(g *graph, row []string, header bool) {
		if !header {
			row[timeColumn] = strconv.FormatInt(g.start+g.rng.Int64N(spanSeconds), 10)
		}
	}},
}

func renameKey(_ *graph, row []string, header bool) {
	if header {
		row[uuidColumn] = "token"
	}
}

func spread(columns ...int) func(*graph, []string, bool) {
	return func(_ *graph, row []string, _ bool) {
		for _, column := range columns {
			if id, err := strconv.Atoi(row[column]); err == nil {
				row[column] = strconv.Itoa(id * idGap)
			}
		}
	}
}

// bent passes each of a file's rows through change, and then adds more.
func (g *graph) bent(rows iter.Seq[[]string], change func(*graph, []string, bool), more func(*graph) iter.Seq[[]string]) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		header := true
		for row := range rows {
			if change != nil {
				change(g, row, header)
			}
			if header = false; !yield(row) {
				return
			}
		}
		if more != nil {
			more(g)(yield)
		}
	}
}
