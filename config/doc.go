// Package config holds coldgraph's settings: their types and defaults, and how they are read and checked.
//
// Load starts from Default, lays the YAML file over it, then the environment, and validates the result. Every error is
// a *usererror.Error that names the setting and where it was read, and never holds a secret.
//
// # Adding a setting
//
//  1. Add a field with a yaml tag to its section in config.go, above any field that is tagged "-", or to Rule in
//     rule.go. The tag gives both the key and the variable: neo4j.url is COLDGRAPH_NEO4J_URL. Rules and maps have no
//     variables. A password or a token has the type Secret. A new type of value needs an UnmarshalText method, as Bytes
//     has.
//  2. Give it a default in defaults.go, unless that is the zero value.
//  3. Check it in its section's validate method, which is in validate.go or, for the page, in ui.go.
//  4. Add it, with its default, to coldgraph.example.yaml. A test fails without that.
//  5. Describe it in docs/settings.md. The test only checks that the page has the key somewhere.
//  6. If it changes what a run archives or deletes, add it to Job.requestHash in archival/job, so that no run resumes
//     under another value. Job.basis there decides whether reports show it.
//  7. If a flag is to override it, add that in agents/cli, as job_flags.go does.
package config
