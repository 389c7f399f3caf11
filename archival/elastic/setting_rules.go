package elastic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
)

// statedSettings are those that every server knows, and that every index is created with.
func statedSettings(shards int) object {
	return object{
		"index.number_of_shards":    shards,
		"index.translog.durability": "request",
		"index.default_pipeline":    "_none",
		"index.refresh_interval":    "30s", // readers refresh for themselves
	}
}

// A settingRule says which values of an index setting are safe. A server refuses a setting that it does not know, so
// the safe value is sent only where a template or the index shows another.
type settingRule struct {
	name string // a trailing * stands for any ending
	safe any    // nil resets the setting to its default

	// Beside the safe value, these are accepted.
	also    string
	atLeast int

	harm harm // to an existing index with another value; zero for none
	// leave says that coldgraph must not change the setting. It cannot change one that makes an index Unusable.
	leave bool
}

// settingRules are in the order in which they are tried. A setting without a rule is the cluster's to choose.
var settingRules = []settingRule{
	// What could delete or alter documents, or lose them in a crash.
	{name: "index.lifecycle.name", harm: harmPolicy},
	{name: "index.plugins.index_state_management.policy_id", harm: harmPolicy},
	{name: "index.opendistro.index_state_management.policy_id", harm: harmPolicy},
	{name: "index.default_pipeline", safe: "_none", harm: harmPipeline},
	{name: "index.final_pipeline", safe: "_none", harm: harmPipeline},
	{name: "index.search.default_pipeline", safe: "_none", harm: harmPipeline},
	{name: "index.translog.durability", safe: "request", harm: harmCrash},

	// What gets in the way of requests.
	{name: "index.hidden", safe: false, harm: harmHidden},
	{name: "index.max_result_window", atLeast: maxHits, harm: harmFailing},
	{name: "index.max_terms_count", atLeast: maxTerms, harm: harmFailing},
	{name: "index.max_docvalue_fields_search", atLeast: len(headerFields), harm: harmFailing},
	// A block on an existing index is there for a reason, such as a full disk.
	{name: "index.blocks.*", safe: false, harm: harmBlocked, leave: true},

	// What is fixed once the index exists.
	{name: "index.mode", safe: "standard", also: "lookup", harm: harmRebuilt},
	{name: "index.mapping.source.mode", also: "stored", harm: harmRebuilt},
	{name: "index.derived_source.enabled", safe: false, harm: harmRebuilt},
	{name: "index.append_only.enabled", safe: false, harm: harmRefused},
	{name: "index.mapping.ignore_above", atLeast: longestKeyword, harm: harmNotFound},

	// What does no harm by itself, but could keep an index from being created with our mapping and settings.
	{name: "index.lifecycle.*"},
	{name: "index.sort.*"},
	{name: "index.routing_partition_size"},
	{name: "index.number_of_routing_shards"},
	{name: "index.routing_path"},
	{name: "index.time_series.*"},
	{name: "index.look_ahead_time"},
	{name: "index.look_back_time"},
	{name: "index.logsdb.*"},
	{name: "index.recovery.use_synthetic_source"},
	{name: "index.mapping.total_fields.limit", atLeast: 1000},
}

func (r settingRule) covers(name string) bool { return match.Match(name, r.name) }

func (r settingRule) accepts(value string) bool {
	if number, err := strconv.Atoi(value); err == nil && r.atLeast > 0 {
		return number >= r.atLeast
	}
	return value == "" || strings.EqualFold(value, r.also) || strings.EqualFold(value, fmt.Sprint(r.safe))
}

// An unsafeSetting is a setting whose value its rule does not accept.
type unsafeSetting struct {
	name, value string
	rule        settingRule
}

// unsafeSettingsIn checks the settings of an index or a template.
func unsafeSettingsIn(settings gjson.Result) []unsafeSetting {
	var unsafe []unsafeSetting
	eachSetting("", settings, func(name, value string) {
		at := slices.IndexFunc(settingRules, func(rule settingRule) bool { return rule.covers(name) })
		if at >= 0 && !settingRules[at].accepts(value) {
			unsafe = append(unsafe, unsafeSetting{name: name, value: value, rule: settingRules[at]})
		}
	})
	return unsafe
}

// eachSetting passes visit the full name of each setting, whether the server has nested them or not.
func eachSetting(prefix string, settings gjson.Result, visit func(name, value string)) {
	for key, value := range settings.ForEach {
		if value.IsObject() {
			eachSetting(prefix+key.Str+".", value, visit)
		} else {
			visit(prefix+key.Str, value.String())
		}
	}
}
