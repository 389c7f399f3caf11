package neo4jdb

import (
	"crypto/tls"
	"errors"
	"io"
	"testing"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/coldgraph/coldgraph/config"
)

func TestAHostThatLooksLikeASettingKeepsItsName(t *testing.T) {
	flags := config.Names{URL: "--into", Database: "--into-database"}
	settings := config.Neo4j{URL: "bolt://neo4j.database.svc:7687", Flags: flags}
	db := &Database{url: settings.URL, names: settings.Names()}

	got := db.unreachable(errors.New("lookup neo4j.database.svc: no such host")).Error()
	want := "cannot reach Neo4j at bolt://neo4j.database.svc:7687 (lookup neo4j.database.svc: no such host); " +
		"start it, or correct --into"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCausesAreFoundInsideTheDriversWrappers(t *testing.T) {
	hangUp := &neo4j.ConnectivityError{Inner: io.EOF}
	untrusted := &neo4j.ConnectivityError{Inner: &neo4j.ConnectivityError{Inner: &tls.CertificateVerificationError{}}}
	if !isHangUp(hangUp) || isHangUp(untrusted) || isHangUp(nil) {
		t.Error("only the first error is a hang-up")
	}
	if !isBadCertificate(untrusted) || isBadCertificate(hangUp) {
		t.Error("only the first error is about a certificate")
	}
}
