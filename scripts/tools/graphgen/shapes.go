package main

import (
	"iter"
	"strconv"
	"strings"
)

// The columns of a relationship that shapes change.
const (
	startColumn = iota
	endColumn
)

// The columns of a node that shapes change.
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
	denseNodeDegree   = 1_000_000
	idGap             = 50
	largeMessageBytes = 100_000
)

// A rowEdit changes a row of a file, or its header, in place.
type rowEdit func(g *graph, row []string, header bool)

// A rowSource gives more rows for a file.
type rowSource func(g *graph) iter.Seq[[]string]

// A shape makes the graph differ from the plain one in one way. Each function is optional.
type shape struct {
	event, branch, relationship rowEdit
	moreRelationships           rowSource
}

var shapes = map[string]shape{
	"plain":   {},
	"keyless": {event: renameKey, branch: renameKey},
	"iso":     {event: useISOTime},
	"labels":  {event: addOneOfManyLabels},
	"large":   {event: enlargeMessage},
	"hub":     {moreRelationships: denseNodeRelationships},
	"gaps": {
		event:        spreadIDs(idColumn),
		branch:       spreadIDs(idColumn),
		relationship: spreadIDs(startColumn, endColumn),
	},
	"shuffled": {event: randomizeTime},
}

func useISOTime(_ *graph, row []string, header bool) {
	if header {
		row[timeColumn] = "inSightsTime"
	} else {
		row[timeColumn] = row[isoColumn]
	}
}

func addOneOfManyLabels(g *graph, row []string, header bool) {
	if !header {
		row[toolColumn] = "TOOL" + strconv.Itoa(g.rng.IntN(200))
		row[labelsColumn] += ";" + row[toolColumn]
	}
}

func enlargeMessage(g *graph, row []string, header bool) {
	if header {
		return
	}
	var message strings.Builder
	for message.Len() < largeMessageBytes {
		message.WriteString(g.uuid() + " " + g.message() + ". ")
	}
	row[messageColumn] = message.String()
}

// denseNodeRelationships lead from the first event to all the others in turn.
func denseNodeRelationships(g *graph) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for i := range denseNodeDegree {
			if !yield(g.relationship(0, 1+i%(g.eventCount-1), "MENTIONS")) {
				return
			}
		}
	}
}

// randomizeTime makes the order of times independent of the order of ids.
func randomizeTime(g *graph, row []string, header bool) {
	if !header {
		row[timeColumn] = strconv.FormatInt(g.start+g.rng.Int64N(spanSeconds), 10)
	}
}

func renameKey(_ *graph, row []string, header bool) {
	if header {
		row[uuidColumn] = "token"
	}
}

// spreadIDs leaves gaps between the ids in these columns.
func spreadIDs(columns ...int) rowEdit {
	return func(_ *graph, row []string, _ bool) {
		for _, column := range columns {
			if id, err := strconv.Atoi(row[column]); err == nil {
				row[column] = strconv.Itoa(id * idGap)
			}
		}
	}
}

// reshape passes each of a file's rows through edit, and then adds more.
func (g *graph) reshape(rows iter.Seq[[]string], edit rowEdit, more rowSource) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		header := true
		for row := range rows {
			if edit != nil {
				edit(g, row, header)
			}
			header = false
			if !yield(row) {
				return
			}
		}
		if more != nil {
			more(g)(yield)
		}
	}
}
