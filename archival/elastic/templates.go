package elastic

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A template is what one legacy, composable or component template would give to a new index.
type template struct {
	title      string // such as "the legacy template logs"
	composable bool
	dataStream bool
	settings   gjson.Result
	mappings   []gjson.Result // one for each document type
}

// A templateSet has all templates of a cluster, by name and as the server shows them.
type templateSet struct {
	legacy, composable, components map[string]gjson.Result
	// typed says that the mappings of the legacy templates are under document types.
	typed bool
}

// readTemplates returns an empty set if the login may not see the templates.
func (a *Archive) readTemplates(ctx context.Context) (templateSet, error) {
	set, err := a.templatesFromAPIs(ctx)
	if isDenied(err) {
		set, err = a.templatesFromClusterState(ctx)
	}
	if isDenied(err) {
		slog.Debug("the templates cannot be read, so a new index is checked only once it exists", "error", err)
		return templateSet{}, nil
	}
	if err != nil {
		return templateSet{}, usererror.Wrap("read the cluster's templates", err)
	}
	return set, nil
}

func (a *Archive) templatesFromAPIs(ctx context.Context) (templateSet, error) {
	legacy, err := a.listTemplates(ctx, esapi.IndicesGetTemplateRequest{})
	set := templateSet{legacy: legacy.Map(), typed: a.Server.hasTypes()}
	if err != nil || !a.Server.hasComposableTemplates() {
		return set, err
	}
	composable, err := a.listTemplates(ctx, esapi.IndicesGetIndexTemplateRequest{})
	if err != nil {
		return set, err
	}
	components, err := a.listTemplates(ctx, esapi.ClusterGetComponentTemplateRequest{})
	set.composable = byName(composable, "index_template")
	set.components = byName(components, "component_template")
	return set, err
}

// listTemplates allows for the versions that answer 404 if there is no template.
func (a *Archive) listTemplates(ctx context.Context, request esapi.Request) (gjson.Result, error) {
	answer, err := a.call(ctx, func() esapi.Request { return request })
	if hasStatus(err, http.StatusNotFound) {
		return gjson.Result{}, nil
	}
	return answer, err
}

func byName(answer gjson.Result, kind string) map[string]gjson.Result {
	named := map[string]gjson.Result{}
	for _, entry := range answer.Get(kind + "s").Array() {
		named[entry.Get("name").Str] = entry.Get(kind)
	}
	return named
}

// templatesFromClusterState needs only the privilege monitor, but costs a large cluster far more than the APIs do.
func (a *Archive) templatesFromClusterState(ctx context.Context) (templateSet, error) {
	const (
		legacy     = "metadata.templates"
		composable = "metadata.index_template.index_template"
		components = "metadata.component_template.component_template"
	)
	state, err := a.call(ctx, func() esapi.Request {
		return esapi.ClusterStateRequest{
			Metric:     []string{"metadata"},
			FilterPath: []string{legacy, composable, components},
		}
	})
	return templateSet{
		legacy:     state.Get(legacy).Map(),
		composable: state.Get(composable).Map(),
		components: state.Get(components).Map(),
		typed:      true,
	}, err
}

// matching returns the templates that the server would apply to a new index: the composable one with the highest
// priority and its components or, if none matches, all legacy ones that do.
func (s templateSet) matching(index string) []template {
	if names := namesMatching(s.composable, index); len(names) > 0 {
		priority := func(name string) int64 { return s.composable[name].Get("priority").Int() }
		return s.composed(slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(priority(a), priority(b)) }))
	}
	var templates []template
	for _, name := range namesMatching(s.legacy, index) {
		mappings := []gjson.Result{s.legacy[name].Get("mappings")}
		if s.typed {
			mappings = mappings[0].Get("@values").Array()
		}
		title := "the legacy template " + name
		settings := s.legacy[name].Get("settings")
		templates = append(templates, template{title: title, settings: settings, mappings: mappings})
	}
	return templates
}

// composed returns a composable template, and then its components.
func (s templateSet) composed(name string) []template {
	stored := s.composable[name]
	whole := composablePart("the index template "+name, stored)
	whole.dataStream = stored.Get("data_stream").Exists()
	templates := []template{whole}
	for _, component := range stored.Get("composed_of").Array() {
		title := fmt.Sprintf("the component template %s of %s", component.Str, whole.title)
		templates = append(templates, composablePart(title, s.components[component.Str]))
	}
	return templates
}

func composablePart(title string, stored gjson.Result) template {
	mapping := stored.Get("template.mappings")
	if typed := mapping.Get("_doc"); typed.Exists() {
		mapping = typed
	}
	settings := stored.Get("template.settings")
	return template{title: title, composable: true, settings: settings, mappings: []gjson.Result{mapping}}
}

func namesMatching(templates map[string]gjson.Result, index string) []string {
	matches := func(pattern gjson.Result) bool { return match.Match(index, pattern.Str) }
	var names []string
	for name, stored := range templates {
		if slices.ContainsFunc(stored.Get("index_patterns").Array(), matches) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
