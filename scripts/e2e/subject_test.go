package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coldgraph/coldgraph/archival/rangeread"
	"github.com/coldgraph/coldgraph/archival/subject"
	"github.com/coldgraph/coldgraph/scripts/testbed"
)

const (
	ownersSettings = `archive: {before: 2021, max_delete_percent: 100, keys: {Invoice: [year, number]}, rules: [
		{label: Payment, time: at, take_along: ["-HAS->"]}, {label: Invoice, time: at}, {type: LENT, time: at}]}`
	toPayments = "-OWNS->-SENT->"
	annByEmail = "Customer:email=ann@first.example"
)

// newOwnersSite archives two years of a bank. Between them Ann changes her e-mail and her country, and her account goes
// to Bob. A third customer pays the same shop 200 times.
func newOwnersSite(t *testing.T) *site {
	s := newSite(t, ownersSettings)
	archived := t.Run("archive", func(t *testing.T) {
		source := s.useSource(testbed.Neo4j(t))
		source.Run("CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.email IS UNIQUE")
		source.Run("CREATE CONSTRAINT FOR (c:Customer) REQUIRE c.number IS UNIQUE")
		source.Run(`CREATE (de:Country {name: 'de'}), (:Country {name: 'fr'}), (shop:Shop {name: 'shop'})-[:IN]->(de),
			(ann:Customer {name: 'ann', email: 'ann@first.example', number: 1})-[:IN]->(de),
			(:Customer {name: 'bob', email: 'bob@example.com', number: 2})-[:IN]->(de),
			(cy:Customer {name: 'cy', email: 'cy@example.com', number: '1'})-[:OWNS]->(busy:Account {name: 'busy'}),
			(ann)-[:OWNS]->(acc:Account {name: 'acc', iban: 'DE:1=2,x=3'})
				-[:SENT]->(p20:Payment {name: 'p20', at: date('2020-03-01')})-[:TO]->(shop),
			(p20)-[:HAS]->(:Line {name: 'line'}), (p20)-[:HAS]->(:Line {name: 'struck'}),
			(acc)-[:SENT]->(:Payment {name: 'misbooked', uuid: 'm', at: date('2020-04-01')}),
			(acc)-[:LENT {at: date('2020-05-01')}]->(:Account {name: 'friend20'}),
			(:Invoice {name: 'invoice', year: 2020, number: 17, at: date('2020-03-02')})-[:` + "`PAID>BY`" + `]->(p20),
			(:Invoice {name: 'other', year: 2019, number: 17, at: date('2019-03-02')})
			WITH busy, shop UNWIND range(1, 200) AS i
			CREATE (busy)-[:SENT]->(:Payment {name: 'x' + i, status: 'paid', at: date('2020-06-01')})-[:TO]->(shop)`)
		s.run(exitOK, "archive")
		source.Run(`MATCH (struck {name: 'struck'}), ()-[r:SENT]->(p {name: 'misbooked'}), (busy {name: 'busy'})
			DETACH DELETE struck DELETE r CREATE (busy)-[:SENT]->(p)`)
		s.purge()
		source.Run(`MATCH (ann {name: 'ann'})-[owns:OWNS]->(acc), (ann)-[lives:IN]->(), (bob {name: 'bob'}),
				(fr {name: 'fr'}), (shop:Shop)
			DELETE owns, lives SET ann.email = 'ann@second.example'
			CREATE (ann)-[:IN]->(fr), (bob)-[:OWNS]->(acc),
				(acc)-[:SENT]->(:Payment {name: 'p21', at: date('2021-03-01')})-[:TO]->(shop),
				(acc)-[:LENT {at: date('2021-05-01')}]->(:Account {name: 'friend21'}),
				(ann)-[:OWNS]->(:Account {name: 'new'})-[:SENT]->(:Payment {name: 'q21', at: date('2021-04-01')}),
				(:Invoice {name: 'again', year: 2020, number: 17, at: date('2021-03-02')})`)
		s.purge("--before", "2022")
	})
	if !archived {
		t.FailNow()
	}
	return s
}

func TestSubjectsOfABank(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newOwnersSite(t)
	const (
		annsOld = "acc p20 shop friend20 ann-OWNS->acc acc-SENT->p20 p20-TO->shop acc-LENT->friend20 "
		annsNew = "fr new q21 ann-IN->fr ann-OWNS->new new-SENT->q21 "
		bobs    = "bob de acc p21 shop friend21 bob-IN->de bob-OWNS->acc acc-SENT->p21 p21-TO->shop acc-LENT->friend21"
	)
	step := func(name string, check func(s *site)) {
		t.Run(name, func(t *testing.T) {
			within := *s
			within.t = t
			check(&within)
		})
	}

	step("each owner keeps the payments of his time", func(s *site) {
		for _, key := range []string{annByEmail, "Customer:email=ann@second.example", "Customer:name=ann"} {
			got := s.requireSubjects(along(key, toPayments), "ann "+annsOld+annsNew)
			if got.LeftOutByType["HAS"] != 1 || got.LeftOutByType["PAID>BY"] != 1 || got.RelationshipsLeftOut != 2 {
				s.t.Errorf("left out %v", got.LeftOutByType)
			}
		}
		s.requireSubjects(along("Customer:number=2", toPayments), bobs)
		s.requireReach(along(annByEmail, toPayments+"-HAS->"), "ann acc p20 line struck new q21")
		s.requireReach(along("Customer:number=2", toPayments, "-OWNS->-LENT->"), "bob acc p21 friend21")
	})

	step("a path may go against the arrows, and end on timeless nodes", func(s *site) {
		s.requireSubjects(along(annByEmail), "ann fr new ann-IN->fr ann-OWNS->new")
		s.requireReach(along(annByEmail, "-IN->"), "ann de fr")
		s.requireReach(along("Payment:name=p20", "<-SENT-<-OWNS--IN->"), "p20 acc ann de")
		s.requireReach(along("Payment:name=p21", "<-SENT-<-OWNS-"), "p21 acc bob")
		// This ends on timed data, so it goes by the owners of each payment's time.
		s.requireReach(along("Payment:name=p21", "<-SENT-<-OWNS--OWNS->-SENT->"), "p21 acc bob ann p20")
		s.requireSubjects(along(annByEmail, toPayments+"-HAS->", toPayments+"<-`PAID>BY`-"),
			"ann line invoice p20-HAS->line invoice-PAID>BY->p20 "+annsOld+annsNew)
	})

	step("a hub costs nothing", func(s *site) {
		const toShop = toPayments + "-TO->"
		got := s.requireSubjects(along("Customer:number=2", toShop), bobs+" shop-IN->de")
		if got.linksRead > 30 {
			s.t.Errorf("read %d relationships for one payment", got.linksRead)
		}
	})

	step("a range narrows it", func(s *site) {
		s.requireSubjects(inYear("2020", along(annByEmail, toPayments)), "ann de ann-IN->de "+annsOld)
		s.requireSubjects(inYear("2021", along(annByEmail, toPayments)), "ann "+annsNew)
		s.requireSubjects(inYear("2020", along("Customer:number=2", toPayments)), "bob de bob-IN->de")
		s.requireSubjects(inYear("2021", along("Payment:name=q21")), "q21 new new-SENT->q21")
		s.requireSubjects(inYear("2020", along("Payment:name=q21")), "q21! new new-SENT->q21")
	})

	step("the other flags apply", func(s *site) {
		request := inYear("2020", along(annByEmail, toPayments+"-HAS->"))
		request.Context = string(rangeread.Linked)
		request.Types = []string{"SENT", "HAS"}
		request.Labels = []string{"Line"}
		got := s.requireSubjects(request, "ann acc p20 line ann-OWNS->acc acc-SENT->p20 p20-HAS->line")
		if got.Counts.Nodes != 2 {
			s.t.Errorf("%d nodes are counted, want the subject and the line", got.Counts.Nodes)
		}
		request = along("Line:name=line")
		request.Neighbors = true
		s.requireSubjects(request, "line p20! p20-HAS->line")
	})

	step("keys", func(s *site) {
		s.requireReach(along(`Account:iban="DE:1=2,x=3"`), "acc")
		s.requireReach(along("Customer:number=1"), "ann cy")
		s.requireReach(along("Invoice:number=17,year=2019"), "other")
		s.exportSubject(exitOK, "Invoice:number=17,year=2020").
			says("all years of 2 subjects", "(Invoice:number=…,year=…) matches 2 different nodes")
		s.exportSubject(exitOK, "Customer:number=2", "--context", "linked").says("1 node, 0 context nodes and 0 rel")
		s.exportSubject(exitUsage, "Payment:status=paid").says("--subject", "more than 10 nodes, so that is no key")
		s.exportSubject(exitUsage, "Customer:email=nobody").says("no node in the archive matches the subject")
		s.exportSubject(exitUsage, "Custmer:number=1").says(`did you mean "Customer"?`)
		s.exportSubject(exitUsage, annByEmail, "--along", "-OWNS->-SEND->").says("--along", `did you mean "SENT"?`)
		s.exportSubject(exitOK, annByEmail, "--along", "-OWNS-><-SENT-").says("check that step's direction")
		s.exportSubject(exitOK, annByEmail, "--along", toPayments, "--from", "2015", "--to", "2015").
			says("has a time in the range")
		s.run(exitUsage, "restore", "--subject", annByEmail).says("unknown flag")
	})

	step("a loss fails it, and so does a subject that is gone", func(s *site) {
		archive, query := s.resolveSubjects(along(annByEmail, toPayments))
		query.Subjects[0].Tag++
		reached, err := subject.Reach(s.t.Context(), archive, query.Selection)
		if err != nil || len(reached) > 0 {
			s.t.Errorf("a subject that is gone reaches %v, with %v", reached, err)
		}
		_, err = rangeread.Estimate(s.t.Context(), archive, query)
		if !errors.Is(err, subject.ErrNotFound) || !strings.Contains(err.Error(), "no longer in the archive") {
			s.t.Errorf("a subject that is gone is read with %v", err)
		}
		if _, err := rangeread.Check(s.t.Context(), archive, query, query.Zone); !errors.Is(err, rangeread.ErrEmpty) {
			s.t.Errorf("a rebuild for a subject that is gone is checked with %v", err)
		}
		s.archive.Do("DELETE", s.archive.Prefix+"-rel-owns", "")
		s.exportSubject(exitFailed, annByEmail, "--along", "-IN->", "--from", "2020", "--to", "2020").says("has lost")
	})
}

func TestASubjectInEachFormat(t *testing.T) {
	for _, file := range []string{"format-1.json", "format-2.json"} {
		s := newSite(t, "")
		s.loadSample(filepath.Join("testdata", file))
		got := decode[rangeread.Counts](s.exportSubject(exitOK, "Customer:number=1", "--along", "-PLACED->", "--json"))
		// Both have the customer, two orders with PLACED, a REPLACES and a PAID. Only format 2 has LIVES_IN.
		want := map[string]int64{"format-1.json": 4, "format-2.json": 5}[file]
		if got.Nodes != 3 || got.Relationships != want {
			t.Errorf("%s gives %+v", file, got)
		}
	}
}

// The graph has no key. Each night accounts and cards change hands, customers are edited, and a year is purged. What
// Cypher finds for a customer before each purge must add up to what the archive gives for him in the end.
func TestASubjectHasWhatTheSourceShowed(t *testing.T) {
	const customers = 4
	nights := testbed.Scale(2, 12)
	random := rand.New(rand.NewPCG(1, 2))
	s := newSite(t, ownersSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`UNWIND range(0, $last) AS i CREATE (:Customer {name: 'c' + i, since: i, visits: 0})
		-[:OWNS]->(:Account {name: 'a' + i})-[:CARD]->(:Card {name: 'k' + i})`, map[string]any{"last": customers - 1})

	const path = "-OWNS->-CARD->-SENT->-HAS->"
	showed := map[string]map[int][]string{} // by customer and year
	for year := 2001; year <= 2000+nights; year++ {
		pick := func(prefix string) string { return fmt.Sprint(prefix, random.IntN(customers)) }
		source.Run(`MATCH ()-[r:OWNS]->(a {name: $account}), (c {name: $customer})
			DELETE r CREATE (c)-[:OWNS]->(a) SET c.visits = c.visits + 1`,
			map[string]any{"account": pick("a"), "customer": pick("c")})
		source.Run("MATCH ()-[r:CARD]->(k {name: $card}), (a {name: $account}) DELETE r CREATE (a)-[:CARD]->(k)",
			map[string]any{"card": pick("k"), "account": pick("a")})
		source.Run(`MATCH (k:Card) CREATE (k)-[:SENT]->(:Payment {name: 'p' + k.name + $year, at: date({year: $year})})
			-[:HAS]->(:Line {name: 'pl' + k.name + $year})`, map[string]any{"year": year})
		for _, row := range source.Run(`MATCH (c)-[:OWNS]->()-[:CARD]->()-[:SENT]->(p)-[:HAS]->(l)
			RETURN c.name AS customer, p.name AS payment, l.name AS line`) {
			customer := row["customer"].(string)
			if showed[customer] == nil {
				showed[customer] = map[int][]string{}
			}
			showed[customer][year] = append(showed[customer][year], row["payment"].(string), row["line"].(string))
		}
		s.purge("--before", fmt.Sprint(year+1))
	}

	requireTimed := func(request rangeread.Request, want []string) {
		isNotTimed := func(term string) bool { return term[0] != 'p' || strings.Contains(term, "->") }
		s.requireTerms(request, slices.DeleteFunc(s.readSubjects(request).terms, isNotTimed), strings.Join(want, " "))
	}
	for i := range customers {
		name := fmt.Sprint("c", i)
		request := along("Customer:name="+name, path)
		var allYears []string
		for _, ofYear := range showed[name] {
			allYears = append(allYears, ofYear...)
		}
		requireTimed(request, allYears)
		requireTimed(inYear("2002", request), showed[name][2002])
	}
}

func TestASubjectKeepsItsDataWhenItsContextChanges(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, ownersSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (:Customer {name: 'ann'})-[:OWNS]->(a:Account {name: 'acc', opened: date('2010-01-01')})
		-[:SENT]->(:Payment {name: 'p20', at: date('2020-03-01')}), (:Customer {name: 'bob'}), (:Customer {name: 'cy'}),
		(a)-[:SENT]->(:Payment {name: 'undated', uuid: 'u'})`)
	s.purge()

	// Ann leaves, and a payment that was context gets its time under the next owner.
	source.Run(`MATCH (ann {name: 'ann'})-->(a)-->(p), (bob {name: 'bob'})
		DETACH DELETE ann CREATE (bob)-[:OWNS]->(a) SET p.at = date('2021-03-01')`)
	s.purge("--before", "2022")
	const anns = "ann acc p20 ann-OWNS->acc acc-SENT->p20"
	const bobs = "bob acc undated bob-OWNS->acc acc-SENT->undated"
	s.requireReach(along("Customer:name=ann", toPayments), "ann acc p20")
	s.requireSubjects(along("Customer:name=bob", toPayments), bobs)

	// The account gets a rule of its own, and is purged with the relationship of its last owner.
	s.configure(strings.Replace(ownersSettings, "rules: [", "rules: [{label: Account, time: opened}, ", 1))
	s.purge("--before", "2022")
	s.requireReach(along("Customer:name=ann", toPayments), "ann acc p20")
	s.requireSubjects(along("Customer:name=bob", toPayments), bobs)
	s.requireSubjects(inYear("2020", along("Customer:name=ann", toPayments)), anns+" undated acc-SENT->undated")
}

func TestADraftBelongsToWhoeverHadItWhenItFellDue(t *testing.T) {
	s := newSite(t, ownersSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (ann:Account {name: 'ann'})-[:SENT]->(:Payment {name: 'p20', at: date('2020-03-01')}),
		(ann)-[:SENT]->(:Payment {name: 'moved', uuid: 'm'})-[:HAS]->(:Line {name: 'line', uuid: 'l'}),
		(ann)-[:SENT]->(:Payment {name: 'unlinked', uuid: 'u'}), (:Account {name: 'bob'})`)
	s.run(exitOK, "archive")
	source.Run("MATCH ()-[r:SENT]->(p) WHERE p.at IS NULL DELETE r SET p.at = date('2020-06-01')")
	source.Run("MATCH (bob {name: 'bob'}), (p {name: 'moved'}) CREATE (bob)-[:SENT]->(p)")
	s.run(exitOK, "archive")

	const toLines = "-SENT->-HAS->"
	s.requireSubjects(along("Account:name=ann", toLines), "ann p20 ann-SENT->p20")
	s.requireSubjects(along("Account:name=bob", toLines), "bob moved line bob-SENT->moved moved-HAS->line")
	s.requireReach(along("Account:name=ann", toLines), "ann p20 unlinked")
}

func TestASubjectAmongEditsAndLosses(t *testing.T) {
	testbed.SkipUnlessLong(t)
	s := newSite(t, ownersSettings)
	source := s.useSource(testbed.Neo4j(t))
	source.Run(`CREATE (ann:Customer {name: 'ann'})-[:OWNS]->(:Account {name: 'acc'})
		-[:SENT {v: 1}]->(p:Payment {name: 'p', uuid: 'p', at: date('2019-03-01')})-[:TO]->(:Shop {name: 'old'}),
		(p)<-[:BILLS]-(:Invoice {name: 'open', year: 2030, number: 1, at: date('2030-01-01')})`)
	s.run(exitOK, "archive")
	source.Run(`MATCH ()-[sent:SENT]->(p)-[:TO]->(shop)
		SET sent.v = 2, p.at = date('2020-03-01'), shop = {name: 'new'}`)
	s.run(exitOK, "archive")

	// The shop was edited beyond recognition, and the payment's relationship has passed to its second half.
	const anns = "ann acc p new ann-OWNS->acc acc-SENT->p p-TO->new"
	ann := along("Customer:name=ann", toPayments)
	s.requireSubjects(ann, anns)
	s.requireSubjects(inYear("2020", ann), anns)
	s.requireReach(along("Shop:name=old", "<-TO-"), "old")
	s.exportSubject(exitOK, "Shop:name=old").says("edited beyond recognition")
	s.requireSubjects(along("Invoice:year=2030,number=1", "-BILLS->"),
		"open! p acc new open-BILLS->p acc-SENT->p p-TO->new")

	// The owner's relationship is now younger than the payment, and must still lead to it.
	s.archive.Do("DELETE", s.archive.Prefix+"-rel-owns", "")
	s.run(exitOK, "archive")
	s.requireSubjects(ann, anns)
}
