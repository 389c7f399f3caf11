// Package e2e tests the built program as its users run it: through commands, AMQP and HTTP, on real servers.
// It has only tests. testdata holds an archive of each released format, which must never be changed.
//
// A test makes a site, which is one installation with its own settings and archive, and runs commands on it:
//
//	s := newSite(t, "archive: {before: 2021, rules: [{label: Order, time: at}]}")
//	source := s.useSource(testbed.Neo4j(t))
//	s.run(exitOK, "archive").says("Nothing was due")
//
// The files named *_harness_test.go hold the shared helpers; begin with harness_test.go. All tests take turns at one
// Neo4j database, so a test that needs it only at first uses it in a subtest, whose end releases it.
package e2e
