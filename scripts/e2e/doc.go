// Package e2e tests the built program as its users run it: through commands, AMQP and HTTP, on real servers.
// It has only tests. testdata holds an archive of each released format, which must never be changed.
package e2e
