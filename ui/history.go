package ui

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coldgraph/coldgraph/config/when"
)

const historyPageSize = 15

// A history is one page of the snapshots that have ended. It is the data of the template "past".
type history struct {
	Search  string
	Total   int // how many have ended
	Matches int // how many of those the search finds

	Rows               []snapshotView
	First, Last        int    // the numbers of the first and the last row among the matches, counted from 1
	NewerURL, OlderURL string // empty if there is no such page
}

// newHistory applies the query's search and page number. A number out of range gives the nearest page.
func (s *Site) newHistory(past []snapshotView, query url.Values) history {
	search := textValue(query, "search")
	matches := searchSnapshots(past, search, s.Zone)

	pageCount := (len(matches) + historyPageSize - 1) / historyPageSize
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(1, min(page, pageCount))
	start := (page - 1) * historyPageSize
	end := min(start+historyPageSize, len(matches))

	result := history{
		Search:  search,
		Total:   len(past),
		Matches: len(matches),
		Rows:    matches[start:end],
		First:   start + 1,
		Last:    end,
	}
	if page > 1 {
		result.NewerURL = s.historyURL(page-1, search)
	}
	if page < pageCount {
		result.OlderURL = s.historyURL(page+1, search)
	}
	return result
}

// searchSnapshots returns those whose name, owner, range or badge contains a text, in any case. If the text is a date,
// such as 2025-Q1, it also returns those whose range has some of that.
func searchSnapshots(views []snapshotView, search string, zone *time.Location) []snapshotView {
	period, err := when.ParseDate(search, zone)
	isDate := err == nil
	var matches []snapshotView
	for _, view := range views {
		shown := strings.ToLower(strings.Join([]string{view.Name, view.Owner, view.Range, view.Badge()}, " "))
		overlaps := isDate && view.From != nil && view.From.Before(period.End) && view.To.After(period.Start)
		if overlaps || strings.Contains(shown, strings.ToLower(search)) {
			matches = append(matches, view)
		}
	}
	return matches
}

func (s *Site) historyURL(page int, search string) string {
	query := url.Values{"page": {strconv.Itoa(page)}, "search": {search}}
	return s.href("/?" + query.Encode() + "#past")
}
