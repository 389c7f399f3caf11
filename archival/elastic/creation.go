package elastic

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/archival/format"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// clusterRules are what a cluster imposes on a new index.
type clusterRules struct {
	templates templateSet
	zones     int  // the copies of a shard must be a multiple of this
	hasISM    bool // so a policy may attach itself
}

// recentRules lets the indices that are created together share one reading of the clusterRules.
type recentRules struct {
	mutex   sync.Mutex
	rules   clusterRules
	expires time.Time
}

// forget makes the next index read the rules anew.
func (r *recentRules) forget() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.expires = time.Time{}
}

func (a *Archive) clusterRules(ctx context.Context) (clusterRules, error) {
	const sharedFor = 5 * time.Second
	recent := &a.recentRules
	recent.mutex.Lock()
	defer recent.mutex.Unlock()
	if time.Now().Before(recent.expires) {
		return recent.rules, nil
	}
	rules, err := a.readClusterRules(ctx)
	if err == nil {
		recent.rules = rules
		recent.expires = time.Now().Add(sharedFor)
	}
	return rules, err
}

func (a *Archive) readClusterRules(ctx context.Context) (rules clusterRules, err error) {
	rules.templates, err = a.readTemplates(ctx)
	if err != nil || !a.Server.IsOpenSearch() {
		return rules, err
	}
	rules.zones, err = a.readZones(ctx)
	if err != nil {
		return rules, err
	}
	rules.hasISM, err = a.hasISM(ctx)
	return rules, err
}

// A blueprint is the request that creates an index, with all that overrides the templates.
type blueprint struct {
	settings, mapping object
	templates         []string // the titles of those that apply
	obstacles         []string // what they set that cannot be overridden, as sentences
}

func (a *Archive) blueprintOf(spec indexSpec, rules clusterRules) blueprint {
	b := blueprint{
		settings: with(statedSettings(spec.shards), replicaSettings(a.settings.Replicas, rules.zones)),
		mapping: object{
			"dynamic":    "strict",
			"_meta":      indexMeta{Format: format.Version, Prefix: a.Names(), Key: spec.key},
			"properties": spec.fields,
		},
	}
	if rules.hasISM {
		b.settings[autoManageSetting] = false
	}
	for _, template := range rules.templates.matching(spec.name) {
		b.override(template, spec.fields, a.Server.mergeStyle(template.composable))
	}
	return b
}

// override adds what undoes a template, or else notes why nothing does.
func (b *blueprint) override(t template, fields object, merge mergeStyle) {
	b.templates = append(b.templates, t.title)
	if t.dataStream {
		b.obstacles = append(b.obstacles, t.title+" allows only a data stream under that name")
	}
	for _, setting := range unsafeSettingsIn(t.settings) {
		b.settings[setting.name] = setting.rule.safe
	}
	for _, mapping := range t.mappings {
		for _, option := range unsafeTemplateOptions(mapping, fields, merge) {
			if option.safe == nil || merge.keeps(option.path) {
				b.obstacles = append(b.obstacles, t.title+" sets "+option.String())
			} else {
				b.mapping = withOption(b.mapping, option.path, option.safe)
			}
		}
	}
}

func unsafeTemplateOptions(mapping gjson.Result, fields object, merge mergeStyle) []unsafeOption {
	unsafe := slices.Concat(unsafeRootOptions(mapping, fields), collidingFields(mapping, fields, merge))
	if merge.keepsFieldOptions {
		unsafe = append(unsafe, unsafeFieldOptions(mapping, fields)...)
	}
	return unsafe
}

// templateHazards lists what keeps an index from being created.
func (a *Archive) templateHazards(index string, b blueprint) []archival.Hazard {
	hint := fmt.Sprintf("that cannot be overridden, so keep the template off %s-*, "+
		"or choose another elasticsearch.prefix", a.Names())
	var hazards []archival.Hazard
	for _, obstacle := range b.obstacles {
		hazards = append(hazards, hazardOf(index, archival.Unusable, obstacle, hint))
	}
	return hazards
}

// createIndex also succeeds if someone else has just created an index of that name. It returns an *archival.Refusal,
// and creates nothing, if a template is in the way.
func (a *Archive) createIndex(ctx context.Context, spec indexSpec) error {
	rules, err := a.clusterRules(ctx)
	if err != nil {
		return err
	}
	b := a.blueprintOf(spec, rules)
	if hazards := a.templateHazards(spec.name, b); len(hazards) > 0 {
		a.recentRules.forget() // so that the next attempt sees a corrected template
		return hazards[0].Refusal()
	}
	err = a.sendBlueprint(ctx, spec, b)
	if !hasStatus(err, http.StatusBadRequest) {
		return usererror.Wrap("create the index "+spec.name, err)
	}

	// A managed cluster may demand copies without showing the settings that say so.
	mayHideZones := a.Server.IsOpenSearch() && rules.zones <= 1
	if mayHideZones && a.settings.Replicas == nil {
		maps.Copy(b.settings, replicaSettings(nil, usualZones))
		if a.sendBlueprint(ctx, spec, b) == nil {
			return nil
		}
	}
	return a.explainRejection(spec.name, b, rules, err)
}

func (a *Archive) sendBlueprint(ctx context.Context, spec indexSpec, b blueprint) error {
	body := object{"settings": b.settings, "mappings": a.Server.typed(b.mapping)}
	if spec.alias != "" {
		body["aliases"] = object{spec.alias: object{"is_write_index": false}}
	}
	_, err := a.call(ctx, func() esapi.Request {
		return esapi.IndicesCreateRequest{Index: spec.name, Body: jsonBody(body)}
	})
	if hasType(err, indexExistsException) {
		return nil
	}
	return err
}

// explainRejection adds the likely causes to the server's reason, which names neither our setting nor a template.
func (a *Archive) explainRejection(index string, b blueprint, rules clusterRules, err error) error {
	explained := usererror.From(usererror.Wrap("create the index "+index, err))
	if conflict := CheckReplicas(a.settings.Replicas, rules.zones); conflict != nil {
		explained.Hint = conflict.Error()
	} else if len(b.templates) > 0 {
		explained.Hint = "check what applies to it: " + strings.Join(b.templates, ", ")
	}
	return explained
}
