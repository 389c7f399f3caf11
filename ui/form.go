package ui

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
)

// requestOf reads a form, or the query of an estimate.
func requestOf(values url.Values) (request snapshot.Request, err error) {
	text := func(name string) string { return strings.TrimSpace(values.Get(name)) }
	flag := func(name string) bool {
		set, fault := strconv.ParseBool(cmp.Or(text(name), "true"))
		if fault != nil {
			err = refuse(http.StatusBadRequest, "%s: write true or false", name)
		}
		return set && values.Has(name)
	}
	request = snapshot.Request{
		Name: text("name"), From: text("from"), To: text("to"), All: flag("all"), Retain: text("retain"),
		Labels: values["label"], Types: values["type"], Neighbors: flag("neighbors"),
	}
	return request, err
}

type formPage struct {
	snapshot.Request                   // as it was typed
	Errors           map[string]string // by field
	Failure          string            // a server's
	Empty            bool              // the archive is
	Covers           string
	MaxRetain        string
	Builders         builders
	Chart            *chart
	Presets          []preset
	LabelChoices     choices
	TypeChoices      choices
	Estimate         estimate
}

// A field is one text input of the form.
type field struct{ Name, Label, Value, Example, Hint, Error string }

// Field describes an input, with what was typed into it.
func (p formPage) Field(name, label, value, example, hint string) field {
	return field{name, label, value, example, hint, p.Errors[name]}
}

// meant drops the dates that a ticked "whole archive" stands in place of.
func meant(request snapshot.Request) snapshot.Request {
	if request.All {
		request.From, request.To = "", ""
	}
	return request
}

func readForm(r *http.Request) (snapshot.Request, error) {
	if err := parseForm(r); err != nil {
		return snapshot.Request{}, err
	}
	return requestOf(r.Form)
}

func (s *Site) showForm(w http.ResponseWriter, r *http.Request) error {
	request, err := readForm(r)
	if err != nil {
		return err
	}
	if chosen, ok := parsePreset(r.Form.Get("preset")); ok {
		request.From, request.To, request.All, request.Name = chosen.From, chosen.To, false, cmp.Or(request.Name, chosen.Name)
	}
	service, err := s.open(r.Context())
	page := formPage{Request: request}
	if err == nil {
		err = s.furnish(r.Context(), service, &page)
	}
	if err != nil && len(r.Form) == 0 {
		return err
	}
	s.renderForm(w, page, err)
	return nil
}

func (s *Site) submitForm(w http.ResponseWriter, r *http.Request) error {
	request, err := readForm(r)
	if err != nil {
		return err
	}
	service, err := s.open(r.Context())
	if err == nil {
		if _, err = service.Create(r.Context(), meant(request)); err == nil {
			return s.redirect(w, r, "/")
		}
	}
	page := formPage{Request: request}
	if refused, ok := snapshot.AsRefusal(err); ok {
		page.Errors = map[string]string{refused.Setting: refused.Message()}
		err = cmp.Or(s.furnish(r.Context(), service, &page), err)
		page.Estimate.Problem = "" // it stands beside its field
	}
	s.renderForm(w, page, err)
	return nil
}

// renderForm shows what was typed, whatever else has failed.
func (s *Site) renderForm(w http.ResponseWriter, page formPage, err error) {
	status := http.StatusOK
	if err != nil {
		status = statusOf(err)
	}
	if status == http.StatusServiceUnavailable {
		page.Failure = err.Error()
		page.offer(rangeread.Coverage{})
	}
	s.render(w, status, "new", frame{Title: "New snapshot", Tab: "/new", Poll: "/new", Every: pollIdle, Page: page})
}

// furnish adds what the archive knows to a form.
func (s *Site) furnish(ctx context.Context, service *snapshot.Service, page *formPage) error {
	var coverage rangeread.Coverage
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { coverage, err = s.coverage.read(ctx, service.Archive, s.Zone); return err })
	group.Go(func() (err error) { page.Builders, err = readBuilders(ctx, service); return err })
	group.Go(func() (err error) { page.Estimate, err = s.estimate(ctx, service, page.Request); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	limit := service.Settings.MaxRetain
	page.MaxRetain, page.Empty = span(limit.Duration()), coverage.Oldest.IsZero()
	if page.Retain == "" && limit.Duration() >= when.MustAge(snapshot.DefaultRetain).Duration() {
		page.Retain = strings.TrimSuffix(snapshot.DefaultRetain, "d")
	}
	page.Chart, page.Presets, page.Covers = newChart(coverage), presetsFor(coverage), coverage.Days(s.Zone).Describe(s.Zone)
	page.offer(coverage)
	return nil
}

// choices are the tick boxes of one field.
type choices struct {
	Field string
	Boxes []choice
}

type choice struct {
	Name   string
	Ticked bool
}

func (p *formPage) offer(coverage rangeread.Coverage) {
	boxes := func(held map[string]archival.MonthlyCounts, ticked []string) (boxes []choice) {
		names := slices.AppendSeq(slices.Clone(ticked), maps.Keys(held))
		slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(held[b].Count, held[a].Count), cmp.Compare(a, b)) })
		for _, name := range slices.Compact(names) {
			if name != "" {
				boxes = append(boxes, choice{name, slices.Contains(ticked, name)})
			}
		}
		return boxes
	}
	p.LabelChoices, p.TypeChoices = choices{"label", boxes(coverage.Labels, p.Labels)}, choices{"type", boxes(coverage.Types, p.Types)}
}

// An estimate is what a form would select, as far as it is filled in.
type estimate struct {
	rangeread.Counts
	Range       string // empty until there is one
	First, Last string // its days, for the chart
	Problem     string
}

func (s *Site) estimate(ctx context.Context, service *snapshot.Service, request snapshot.Request) (e estimate, err error) {
	if !request.All && (request.From == "" || request.To == "") {
		return e, nil
	}
	query, err := meant(request).Query(s.Zone)
	if refused, ok := snapshot.AsRefusal(err); ok {
		return estimate{Problem: refused.Message()}, nil
	} else if err != nil {
		return e, err
	}
	e.Range = "The whole archive"
	if !query.All {
		e.Range = query.Describe(s.Zone)
		e.First, e.Last = query.From.In(s.Zone).Format(time.DateOnly), query.To.Add(-1).In(s.Zone).Format(time.DateOnly)
	}
	e.Counts, err = rangeread.Estimate(ctx, service.Archive, query)
	return e, err
}

func (s *Site) showEstimate(w http.ResponseWriter, r *http.Request, service *snapshot.Service) error {
	request, err := readForm(r)
	if err != nil {
		return err
	}
	e, err := s.estimate(r.Context(), service, request)
	if err == nil {
		execute(w, http.StatusOK, s.pages["new"].Lookup("estimate"), e)
	}
	return err
}
