package ui

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/config/when"
	"github.com/coldgraph/coldgraph/internal/words"
	"github.com/coldgraph/coldgraph/transfer/snapshot"
	"github.com/coldgraph/coldgraph/ui/chart"
)

// A formPage is the data of templates/new.html, the form for a new snapshot.
type formPage struct {
	snapshot.Request                   // as it was typed
	Errors           map[string]string // what is wrong with the request, by field
	// Suggested is the name that was last filled in for the visitor. While Name is that, it follows the dates.
	Suggested   string
	WasSent     bool   // whether the form comes back from a POST
	ServerError string // why the archive is not available

	ArchiveEmpty   bool
	ArchiveRange   string // the days that the archive covers
	MaxRetain      string
	TransferAgents transferAgents
	Chart          *chart.Chart
	Presets        []chart.Preset
	LabelChoices   checkboxGroup
	TypeChoices    checkboxGroup
	Estimate       estimate
}

// A textField is the data of the templates "field" and "lines".
type textField struct{ Name, Label, Value, Example, Hint, Error string }

// A checkboxGroup is the data of the template "choices".
type checkboxGroup struct {
	Field string // the name under which the checked ones are sent
	Boxes []checkbox
}

type checkbox struct {
	Name    string
	Checked bool
}

// Field lets the template describe a text input, to which it adds the error of that field.
func (p formPage) Field(name, label, value, example, hint string) textField {
	return textField{Name: name, Label: label, Value: value, Example: example, Hint: hint, Error: p.Errors[name]}
}

// About is Field for a group of checkboxes, of which only the hint and the error are drawn.
func (p formPage) About(name, hint string) textField { return p.Field(name, "", "", "", hint) }

// Lines is Field for a text area, which has one value on each line.
func (p formPage) Lines(name, label string, values []string, example, hint string) textField {
	return p.Field(name, label, strings.Join(values, "\n"), example, hint)
}

// newFormPage renames a request whose name was suggested for other dates.
func (s *Site) newFormPage(r *http.Request, request snapshot.Request) formPage {
	page := formPage{Request: request, Suggested: s.suggestName(request), WasSent: r.Method == http.MethodPost}
	if page.Name != "" && page.Name == r.Form.Get("suggested") {
		page.Name = cmp.Or(page.Suggested, page.Name)
		page.Suggested = page.Name
	}
	return page
}

// showForm shows the form, filled in from the query or the body. Without JavaScript, the presets and the estimate work
// this way.
func (s *Site) showForm(w http.ResponseWriter, r *http.Request) error {
	request, err := readSnapshotForm(r)
	if err != nil {
		return err
	}
	if preset, ok := chart.ParsePreset(r.Form.Get("preset")); ok {
		request.From = preset.From
		request.To = preset.To
		request.All = false
	}
	page := s.newFormPage(r, request)
	if page.Name == "" {
		page.Name = page.Suggested
	}
	service, err := s.serviceFor(r)
	if err == nil {
		err = s.addArchiveData(r.Context(), service, &page)
	}
	if nothingTyped := len(r.Form) == 0; err != nil && nothingTyped {
		return err
	}
	s.renderForm(w, r, page, err)
	return nil
}

// submitForm stores the request for a snapshot, or shows the form again with what went wrong.
func (s *Site) submitForm(w http.ResponseWriter, r *http.Request) error {
	request, err := readSnapshotForm(r)
	if err != nil {
		return err
	}
	page := s.newFormPage(r, request)
	service, err := s.serviceFor(r)
	if err != nil {
		s.renderForm(w, r, page, err)
		return nil
	}
	request = withoutUnusedDates(page.Request)
	created, err := service.Create(r.Context(), request)
	switch {
	case err == nil && created.Existed:
		s.redirect(w, r, "/?existed="+created.Name)
		return nil
	case err == nil:
		s.redirect(w, r, "/")
		return nil
	}
	if _, refused := snapshot.AsRefusal(err); refused {
		page.Errors = errorsByField(append([]error{err}, service.Faults(r.Context(), request)...))
		if loadErr := s.addArchiveData(r.Context(), service, &page); loadErr != nil {
			err = loadErr
		}
		page.Estimate.Problem = "" // The same message is shown beside its field.
	}
	s.renderForm(w, r, page, err)
	return nil
}

// errorsByField keeps the first of each field's refusals.
func errorsByField(refusals []error) map[string]string {
	messages := map[string]string{}
	for _, err := range slices.Backward(refusals) {
		refused, _ := snapshot.AsRefusal(err)
		messages[refused.Setting] = refused.Message()
	}
	return messages
}

// withoutUnusedDates drops the dates that are left in a form when "the whole archive" is checked.
func withoutUnusedDates(request snapshot.Request) snapshot.Request {
	if request.All {
		request.From = ""
		request.To = ""
	}
	return request
}

// renderForm sends the form with the status of err, which may be nil. What was typed is kept, whatever has failed.
func (s *Site) renderForm(w http.ResponseWriter, r *http.Request, page formPage, err error) {
	status := statusOf(err)
	if status == http.StatusServiceUnavailable {
		page.ServerError = err.Error()
		page.setChoices(rangeread.Coverage{})
	}
	s.render(w, r, status, "new", frame{
		Title:        "New snapshot",
		Tab:          "/new",
		PollPath:     "/new",
		PollInterval: pollWhileIdle,
		Page:         page,
	})
}

// addArchiveData fills in all of the page that was not typed.
func (s *Site) addArchiveData(ctx context.Context, service *snapshot.Service, page *formPage) error {
	var coverage rangeread.Coverage
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		coverage, err = s.cachedCoverage(ctx, service.Archive)
		return err
	})
	group.Go(func() (err error) {
		page.TransferAgents, err = readTransferAgents(ctx, service)
		return err
	})
	group.Go(func() (err error) {
		page.Estimate, err = s.estimate(ctx, service, page.Request)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	maxRetain := service.Settings.MaxRetain.Duration()
	page.MaxRetain = describeDuration(maxRetain)
	defaultAllowed := when.MustAge(snapshot.DefaultRetain).Duration() <= maxRetain
	if page.Retain == "" && defaultAllowed {
		page.Retain = ageAsTyped(snapshot.DefaultRetain)
	}
	page.ArchiveEmpty = coverage.Oldest.IsZero()
	page.ArchiveRange = coverage.Days(s.Zone).Describe(s.Zone)
	page.Chart = chart.New(coverage)
	page.Presets = chart.Presets(coverage)
	page.setChoices(coverage)
	return nil
}

func (p *formPage) setChoices(coverage rangeread.Coverage) {
	p.LabelChoices = checkboxGroup{Field: "label", Boxes: checkboxes(coverage.Labels, p.Labels)}
	p.TypeChoices = checkboxGroup{Field: "type", Boxes: checkboxes(coverage.Types, p.Types)}
}

// checkboxes offers each name that the archive holds, and each that is checked even if the archive does not hold it.
func checkboxes(archived map[string]archival.MonthlyCounts, checked []string) []checkbox {
	names := slices.AppendSeq(slices.Clone(checked), maps.Keys(archived))
	slices.SortFunc(names, words.LargestFirst(totalsOf(archived)))
	var boxes []checkbox
	for _, name := range slices.Compact(names) {
		if name != "" {
			boxes = append(boxes, checkbox{Name: name, Checked: slices.Contains(checked, name)})
		}
	}
	return boxes
}
