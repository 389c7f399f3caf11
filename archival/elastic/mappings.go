package elastic

import (
	"maps"

	"github.com/coldgraph/coldgraph/archival"
)

// A Field is a searchable member of a document.
type Field string

// The fields of entity documents. docs/format.md says what each holds.
const (
	ID       Field = "id"
	Run      Field = "run"
	Key      Field = "key"
	Time     Field = "time"
	Revised  Field = "revised"
	WasDue   Field = "again"
	Origin   Field = "origin"
	Labels   Field = "labels"
	Ends     Field = "ends"
	EndTimes Field = "end_times"
	size     Field = "size"

	fieldIndex Field = "_index"
)

// Every mapped field costs write time, so each has only the structures that a query uses.
var (
	numberField = object{"type": "long", "doc_values": false}
	flagField   = object{"type": "boolean", "doc_values": false}
	dateField   = object{"type": "date", "format": "epoch_millis||strict_date_optional_time"}
	storedText  = object{"type": "keyword", "index": false, "doc_values": false}
	storedJSON  = object{"type": "object", "enabled": false}

	entityFields = object{
		"stamp": object{"type": "keyword", "index": false},
		"id":    numberField, "run": numberField, "key": numberField, "origin": numberField,
		"time": dateField, "revised": flagField, "again": flagField, "size": object{"type": "long"},
		"properties": storedJSON,
	}
	nodeFields = with(entityFields, object{"labels": object{"type": "keyword", "doc_values": false, "ignore_above": archival.MaxSearchableLabel}})
	linkFields = with(entityFields, object{"ends": numberField, "end_times": dateField, "start": storedText, "end": storedText, "type": storedText})

	schemaFields  = object{"kind": storedText, "name": storedText, "properties": storedJSON}
	stateFields   = object{"kind": object{"type": "keyword"}, "at": dateField, "body": storedJSON}
	receiptFields = object{"run": numberField, "node_ids": numberField, "relationship_ids": numberField, "body": storedJSON}
)

func with(base, more object) object {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

// indexSettings states all that durability needs, so that no index template can weaken it.
func indexSettings(shards int) object {
	return object{
		"number_of_shards":     shards,
		"auto_expand_replicas": "0-1",
		"translog.durability":  "request",
		"default_pipeline":     "_none",
		"refresh_interval":     "30s", // readers refresh for themselves
	}
}

// inheritedHazards are settings that a template may add, and that not every server knows by name.
var inheritedHazards = []string{
	"index.lifecycle.name", "index.plugins.index_state_management.policy_id", "index.final_pipeline",
}
