package elastic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"github.com/coldgraph/coldgraph/archival"
	"github.com/coldgraph/coldgraph/internal/usererror"
)

// A describedIndex is an existing index of the archive, as the server shows it.
type describedIndex struct {
	name                       string // differs from that of the spec after an upgrade; see ownName
	spec                       indexSpec
	settings, mapping, aliases gjson.Result
}

// describeIndices describes the archive's indices behind a name or a pattern, hidden and closed ones included.
func (a *Archive) describeIndices(ctx context.Context, pattern string) ([]describedIndex, error) {
	answer, err := a.call(ctx, func() esapi.Request {
		return esapi.IndicesGetRequest{Index: []string{pattern}, ExpandWildcards: "all", FlatSettings: new(true)}
	})
	if err != nil && !isMissingIndex(err) {
		return nil, usererror.Wrap("read the settings of "+pattern, err)
	}
	var indices []describedIndex
	described := answer.Map()
	for _, name := range slices.Sorted(maps.Keys(described)) {
		index := describedIndex{
			name:     name,
			settings: described[name].Get("settings"),
			mapping:  a.Server.untyped(described[name].Get("mappings")),
			aliases:  described[name].Get("aliases"),
		}
		// Someone's clone of an index has its _meta too, so the name must agree.
		meta := metaOf(index.mapping)
		specs := a.possibleSpecs(meta.Key)
		at := slices.IndexFunc(specs, index.answersTo)
		if meta.Prefix == a.Names() && at >= 0 {
			index.spec = specs[at]
			indices = append(indices, index)
		}
	}
	return indices, nil
}

func (i describedIndex) answersTo(spec indexSpec) bool {
	return i.name == spec.name || i.alias(spec.name).Exists()
}

func (i describedIndex) alias(name string) gjson.Result { return i.aliases.Get(gjson.Escape(name)) }

func (i describedIndex) setting(name string) string {
	return i.settings.Get(gjson.Escape(name)).String()
}

// A flaw is a hazard of one existing index.
type flaw struct {
	archival.Hazard
	// correction builds the request that undoes the flaw. It is nil if coldgraph cannot or must not undo it.
	correction func() esapi.Request
}

// flawsOf checks all that the description of an index shows.
func (a *Archive) flawsOf(index describedIndex) []flaw {
	return slices.Concat(index.mappingFlaws(), index.settingFlaws(), a.aliasFlaws(index), a.replicaFlaws(index))
}

// correctable is a flaw that coldgraph can undo.
func (i describedIndex) correctable(severity archival.Severity, cause string, correction func() esapi.Request) flaw {
	hint := "the next `coldgraph archive` corrects that"
	if severity == archival.Endangers {
		hint = "every `coldgraph archive` undoes that, but stop whatever set it, " +
			"and run `coldgraph verify` before the next purge"
	}
	return flaw{Hazard: hazardOf(i.name, severity, cause, hint), correction: correction}
}

const hintPermanent = "that cannot be undone, so restore what was purged, if anything, " +
	"and choose another elasticsearch.prefix"

func (i describedIndex) mappingFlaws() []flaw {
	var flaws []flaw
	fields := i.spec.fields
	for _, option := range slices.Concat(unsafeRootOptions(i.mapping, fields), unsafeFieldOptions(i.mapping, fields)) {
		hint := hintPermanent
		switch {
		case option.path[0] == "runtime": // the only part of a mapping that can be taken out
			hint = "remove that runtime field"
		case option.harm.severity == archival.Hinders:
			hint = "that cannot be undone, and matters only if a command fails"
		}
		cause := "the mapping has " + option.String()
		flaws = append(flaws, flaw{Hazard: hazardOf(i.name, option.harm.severity, cause, hint)})
	}
	return flaws
}

func (i describedIndex) settingFlaws() []flaw {
	var flaws []flaw
	for _, setting := range unsafeSettingsIn(i.settings) {
		rule := setting.rule
		severity := rule.harm.severity
		cause := fmt.Sprintf("%s is %s, which %s", setting.name, setting.value, rule.harm.effect)
		switch {
		case severity == archival.Unusable:
			flaws = append(flaws, flaw{Hazard: hazardOf(i.name, severity, cause, hintPermanent)})
		case rule.leave:
			flaws = append(flaws, flaw{Hazard: hazardOf(i.name, severity, cause, "reset it once its reason is gone")})
		case rule.harm != harm{}:
			flaws = append(flaws, i.correctable(severity, cause, i.putSettings(object{setting.name: rule.safe})))
		}
	}
	return flaws
}

func (i describedIndex) putSettings(settings object) func() esapi.Request {
	return func() esapi.Request {
		return esapi.IndicesPutSettingsRequest{Index: []string{i.name}, Body: jsonBody(settings)}
	}
}

// aliasFlaws checks the aliases through which the archive is read. Others may give an index any alias of their own.
func (a *Archive) aliasFlaws(index describedIndex) []flaw {
	var flaws []flaw
	for _, name := range []string{a.Names().Nodes(), a.Names().Relationships(), a.Names().Schemas()} {
		alias := index.alias(name)
		target := object{"index": index.name, "alias": name}
		var cause string
		var action object
		switch {
		case alias.Exists() && name != index.spec.alias:
			cause = fmt.Sprintf("the alias %s leads to the index, which holds other documents", name)
			action = object{"remove": target}
		case alias.Get("filter").Exists(), alias.Get("search_routing").Exists():
			cause = fmt.Sprintf("the alias %s has a filter or a routing, which hides documents", name)
			action = object{"add": with(target, object{"is_write_index": false})}
		default:
			continue
		}
		flaws = append(flaws, index.correctable(archival.Endangers, cause, func() esapi.Request {
			return esapi.IndicesUpdateAliasesRequest{Body: jsonBody(object{"actions": []object{action}})}
		}))
	}
	return flaws
}

// replicaFlaws holds an index to elasticsearch.replicas. If that is not set, an existing index keeps what it has.
func (a *Archive) replicaFlaws(index describedIndex) []flaw {
	configured := a.settings.Replicas
	if configured == nil {
		return nil
	}
	present := index.setting(autoExpandSetting)
	if present == "" || present == "false" {
		present = index.setting(replicasSetting)
	}
	if present == strconv.Itoa(*configured) {
		return nil
	}
	cause := fmt.Sprintf("the number of replicas is %s, and elasticsearch.replicas is %d", present, *configured)
	return []flaw{index.correctable(archival.Hinders, cause, index.putSettings(replicaSettings(configured, 1)))}
}
