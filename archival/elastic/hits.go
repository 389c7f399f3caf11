package elastic

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival/format"
)

// A searchHit is a stored document. Its id and source share memory with the whole page, so clone those that outlive it.
type searchHit struct {
	index, id, source string
	// These are set in place of id and source, if only the header was asked for.
	header string
	ending format.Ending
	fields string // all doc values, as JSON
}

// document parses the hit and checks it against its digest; see format.ParseDocument.
func (h searchHit) document() (format.Document, error) {
	document, err := format.ParseDocument(h.id, h.source)
	if err != nil {
		err = fmt.Errorf("document %s in %s: %w", h.id, h.index, err)
	}
	return document, err
}

// hitsOf returns the hits of a search's answer, and how many the whole search has.
func hitsOf(answer gjson.Result) (hits []searchHit, total int64) {
	total = answer.Get("hits.total").Int()
	hits = make([]searchHit, 0, min(total, hitsPerPage))

	// The list is found by its text, because a gjson path to it would first scan all of it for its end.
	const listName = `"hits":`
	start := strings.Index(answer.Raw, listName+"[")
	if start < 0 {
		return hits, total
	}
	list := gjson.Result{Type: gjson.JSON, Raw: answer.Raw[start+len(listName):]}

	var index string // cloned only when it changes; callers keep it, and must not keep the page with it
	list.ForEach(func(_, stored gjson.Result) bool {
		var hit searchHit
		stored.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "_index":
				if value.Str != index {
					index = strings.Clone(value.Str)
				}
				hit.index = ownName(index)
			case "_id":
				hit.id = value.Str
			case "_source":
				hit.source = value.Raw
			case "fields":
				hit.header, hit.ending = headerFieldsOf(value)
				hit.fields = value.Raw
			}
			return true
		})
		hits = append(hits, hit)
		return true
	})
	return hits, total
}

func headerFieldsOf(fields gjson.Result) (header string, ending format.Ending) {
	header = fields.Get("stamp.0").Str
	if strings.Contains(fields.Raw, `"until"`) { // Most versions have no ending, and are spared two searches.
		ending = format.EndingOf(fields.Get("until.0"), fields.Get("ending.0"))
	}
	return header, ending
}
