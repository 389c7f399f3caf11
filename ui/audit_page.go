package ui

import (
	"net/http"
	"net/url"

	"github.com/coldgraph/coldgraph/archival/audit"
	"github.com/coldgraph/coldgraph/internal/usererror"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

var logParameters = []string{"since", "before", "user", "snapshot", "action", "limit"}

// An auditPage is the data of templates/audit.html.
type auditPage struct {
	audit.Filter // as it was typed
	Problem      string
	Actions      []audit.Action
	Entries      []audit.Entry
	OlderURL     string // empty if there are no older entries
}

func logFilterOf(values url.Values) audit.Filter {
	return audit.Filter{
		Since:    textValue(values, "since"),
		Before:   textValue(values, "before"),
		User:     textValue(values, "user"),
		Snapshot: textValue(values, "snapshot"),
		Action:   textValue(values, "action"),
		Limit:    textValue(values, "limit"),
	}
}

func readAccessLog(r *http.Request, service *snapshot.Service) (any, error) {
	query, err := logFilterOf(r.Form).Parse(service.Zone)
	if err != nil {
		return nil, refuseField(usererror.From(err).Setting, err.Error())
	}
	return audit.Read(r.Context(), service.Archive, query)
}

func (s *Site) showAccessLog(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	values := r.URL.Query()
	page := auditPage{Filter: logFilterOf(values), Actions: audit.Actions}
	data := frame{Title: "Access log", Tab: "/audit", Page: &page}
	query, err := page.Parse(s.Zone)
	if err != nil {
		page.Problem = usererror.From(err).Message()
		s.render(w, r, http.StatusBadRequest, "audit", data)
		return nil
	}
	page.Entries, err = audit.Read(r.Context(), service.Archive, query)
	if err != nil {
		return err
	}
	if len(page.Entries) == query.Limit {
		values.Set("before", page.Entries[query.Limit-1].Cursor())
		page.OlderURL = s.href("/audit?" + values.Encode())
	}
	s.render(w, r, http.StatusOK, "audit", data)
	return nil
}
