// Package probe takes a first look at a graph, in bounded time and without writing. SurveyGraph proposes rules and keys
// for a graph that has none, and a Checker tries out those that are configured.
//
// Most users run what a survey proposes, so it proposes a rule only where nothing speaks against it. It goes in steps:
//
//  1. Sample each label and type (sample.go), and find the properties that hold a time (time_properties.go).
//  2. Choose the time of each rule, and the times and statuses that show use (rule_time.go, status.go).
//  3. Take the rule from calendars (calendar.go), from nodes that stay in use (in_use.go, hubs.go, parts.go),
//     and from lasting relationships (relationship_types.go). These steps judge by the sampled relationships
//     (bundles.go).
//  4. Read every entity of each group that still has a rule, and go back to 2 with that (check.go).
//  5. Find the dependents of each rule, and confirm them on the whole graph (dependents.go).
//  6. Prove a key for each label (keys.go).
package probe
