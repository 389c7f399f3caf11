package probe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coldgraph/coldgraph/archival/neo4jdb"
)

const (
	// maxStatuses is the most different values that a status has.
	maxStatuses = 30
	// A value that no word explains is taken for a final one if this share of the entities has it. Old entities pile up
	// in the final states, so a rarer one may be where they get stuck.
	minFinalShare = 0.2
	// maxRareShare is the most that such rare values hold together. Otherwise the property is no status, but a kind.
	maxRareShare = 1.0 / 3
)

var (
	statusWords = strings.Fields(`status state stage phase outcome resolution zustand estado stato statut etat`)
	// openWords and finalWords are found in the values of a status.
	openWords = strings.Fields(`open reopened new draft todo pending queued scheduled active running processing progress
		investigation hold paused trialing published disputed escalated unresolved unpaid due overdue`)
	closedWords = strings.Fields(`closed resolved done complete completed finished settled`)
	finalWords  = slices.Concat(closedWords, strings.Fields(`solved resolution paid delivered cancelled canceled
		refunded failed failure error rejected declined expired deleted archived success succeeded ok`))
	// notYetWords undo a final word, as in "not paid".
	notYetWords = strings.Fields(`not partly partially pending waiting awaiting`)
	// A flag says that an entity is in use by yes if its name is among openFlags, and by no if it is among doneFlags.
	openFlags = strings.Fields(`open active aktiv enabled current default primary pinned hold`)
	doneFlags = slices.Concat(closedWords, strings.Fields(`paid processed ack acknowledged revoked withdrawn`))
)

// statusCounts counts the entities by the first few different values of a property, spelt as the settings spell them.
type statusCounts map[string]int64

func (c statusCounts) add(value any) {
	switch value.(type) {
	case string, bool, int64:
		if text := fmt.Sprint(value); c[text] > 0 || len(c) <= maxStatuses {
			c[text]++
		}
	}
}

// mayBeStatus reports whether a property could say that an entity is still open, if not on any with these values.
func mayBeStatus(property string, values []any) bool {
	counts := statusCounts{}
	for _, value := range values {
		counts.add(value)
	}
	if len(counts) == 0 || len(counts) > maxStatuses || property == "" {
		return false
	}
	if counts.isFlag() {
		return hasWord(property, slices.Concat(openFlags, doneFlags)...)
	}
	saysClosed := func(text string) bool { return len(wordsOf(text)) == 1 && hasWord(text, closedWords...) }
	return hasWord(property, statusWords...) || slices.ContainsFunc(slices.Collect(maps.Keys(counts)), saysClosed)
}

func (c statusCounts) isFlag() bool {
	for text := range c {
		if _, isFlag := readFlag(text); !isFlag {
			return false
		}
	}
	return true
}

func readFlag(text string) (isSet, isFlag bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "1":
		return true, true
	case "false", "no", "n", "0":
		return false, true
	}
	return false, false
}

// open returns the values with which an entity is still open. With doubtful, it adds those with which it may be.
func (c statusCounts) open(property string, doubtful bool) []string {
	var total, onRare int64
	for _, count := range c {
		total += count
	}
	var open, rare []string
	for text, count := range c {
		isSet, _ := readFlag(text)
		switch {
		case c.isFlag():
			if isSet == hasWord(property, openFlags...) {
				open = append(open, text)
			}
		case hasWord(text, notYetWords...):
			open = append(open, text)
		case hasWord(text, finalWords...) || strings.Trim(text, "0123456789") == "": // A number is a code of a result.
		case hasWord(text, openWords...):
			open = append(open, text)
		case float64(count) < minFinalShare*float64(total):
			rare = append(rare, text)
			onRare += count
		}
	}
	if doubtful && len(c) <= maxStatuses && float64(onRare) <= maxRareShare*float64(total) {
		open = append(open, rare...)
	}
	slices.Sort(open)
	return open
}

// chooseUnless gives a rule the values under which it spares an entity.
func (g *Group) chooseUnless() {
	g.Unless = map[string][]string{}
	g.Final = map[string][]string{}
	for property, counts := range g.profile.statuses {
		if g.timeRole == renewed && counts.isFlag() {
			continue // What is gone keeps the flags that it had when it was last seen.
		}
		open := counts.open(property, g.timeRole == began)
		if len(open) > 0 {
			g.Unless[property] = open
		}
		isOpen := func(text string) bool { return slices.Contains(open, text) }
		final := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), isOpen)
		if len(final) > 0 && !counts.isFlag() {
			g.Final[property] = final
		}
	}
	for i, t := range g.Times {
		// As the rule's time, a placeholder would be reported as unreadable each night.
		if i == 0 || slices.Contains(g.WithProperties, t.Property) {
			for _, placeholder := range t.placeholders {
				g.Unless[t.Property] = append(g.Unless[t.Property], fmt.Sprint(placeholder))
			}
		}
	}
}

// findStatusLabels looks for a status that is a label, as in :Task:Open. The other labels of its nodes exclude it.
func (s *Survey) findStatusLabels() {
	for _, label := range s.Labels {
		label.WithoutLabels = nil
	}
	for _, status := range s.Labels {
		isNamedAsOpen := len(wordsOf(status.Name)) == 1 && hasWord(status.Name, slices.Concat(openWords, openFlags)...)
		hasOtherLabel := func(node neo4jdb.SampledEntity) bool { return len(node.Labels) > 1 }
		if !isNamedAsOpen || !status.hasTime() || !status.allSampled(hasOtherLabel) {
			continue
		}
		status.setProposal(Timeless, "it marks nodes that are still open")
		for _, label := range s.Labels {
			if label != status && status.sharedWith(label) > 0 && label.sharedWith(status) < label.Sampled {
				label.WithoutLabels = append(label.WithoutLabels, status.Name)
			}
		}
	}
}
