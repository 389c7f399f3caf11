// Package config holds coldgraph's settings: their types and defaults, and how they are read and checked.
//
// Load starts from Default, lays the YAML file over it, then the environment, and validates the result. Every error is
// a *usererror.Error that names the setting and where it was read, and never holds a secret.
//
// # Adding a setting
//
//  1. Add a field with a yaml tag to its section in config.go, or to Rule in rule.go. The tag gives both the key and
//     the variable: neo4j.url is COLDGRAPH_NEO4J_URL. A password or a token has the type Secret. A new type of value
//     needs an UnmarshalText method, as Bytes has.
//  2. Give it a default in defaults.go, unless that is the zero value.
//  3. Check it in its section's validate method in validate.go.
//  4. Add it, with its default, to coldgraph.example.yaml.
//  5. Describe it in docs/settings.md.
//
// A test fails if step 4 or 5 is left out.
package config
