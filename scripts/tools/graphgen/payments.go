package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A party is a label of timeless nodes. Their ids follow those of the payments, and of the parties before.
type party struct {
	label        string
	first, count int
}

// payments is another graph, with a large context: each payment has six relationships, all to timeless nodes.
type payments struct {
	*graph
	customers, cards, devices, addresses, merchants, currencies, countries party
}

func newPayments(g *graph) *payments {
	next := g.eventCount
	add := func(label string, count int) party {
		added := party{label: label, first: next, count: max(count, 10)}
		next += added.count
		return added
	}
	return &payments{
		graph:      g,
		customers:  add("Customer", g.eventCount/4),
		cards:      add("Card", g.eventCount/4),
		devices:    add("Device", g.eventCount/4),
		addresses:  add("IpAddress", g.eventCount/4),
		merchants:  add("Merchant", g.eventCount/100),
		currencies: add("Currency", 20),
		countries:  add("Country", 200),
	}
}

func (p *payments) files() files {
	return files{timed: p.payments, timeless: p.parties, relationships: p.relationships}
}

func (p *payments) payments(yield func([]string) bool) {
	if !yield(strings.Fields(":ID :LABEL paymentId createdAt:datetime amount:double channel reference")) {
		return
	}
	for id := range p.eventCount {
		row := []string{
			strconv.Itoa(id),
			"Payment",
			p.uuid(),
			isoTime(p.timeOf(id)),
			fmt.Sprintf("%.2f", p.rng.ExpFloat64()*60),
			p.pick([]string{"web", "app", "shop"}),
			"Invoice " + strconv.Itoa(p.rng.IntN(1_000_000)),
		}
		if !yield(row) {
			return
		}
	}
}

func (p *payments) parties(yield func([]string) bool) {
	if !yield(strings.Fields(":ID :LABEL id name risk:double")) {
		return
	}
	for _, of := range []party{p.customers, p.cards, p.devices, p.addresses, p.merchants, p.currencies, p.countries} {
		for i := range of.count {
			key := fmt.Sprint(of.label, "-", i)
			risk := fmt.Sprintf("%.2f", p.rng.Float64())
			if !yield([]string{strconv.Itoa(of.first + i), of.label, key, p.uuid(), risk}) {
				return
			}
		}
	}
}

// relationships gives each customer one card and one device. Merchants and currencies follow a power law.
func (p *payments) relationships(yield func([]string) bool) {
	goesOn := yield([]string{":START_ID", ":END_ID", ":TYPE"})
	link := func(start int, typeName string, end int) {
		goesOn = goesOn && yield([]string{strconv.Itoa(start), strconv.Itoa(end), typeName})
	}
	anyOf := func(of party) int { return of.first + p.rng.IntN(of.count) }
	for i := range p.customers.count {
		link(p.customers.first+i, "HOLDS", p.cards.first+i)
		link(p.customers.first+i, "LIVES_IN", anyOf(p.countries))
	}
	for id := range p.eventCount {
		customer := p.rng.IntN(p.customers.count)
		link(p.customers.first+customer, "MADE", id)
		link(id, "WITH_CARD", p.cards.first+customer)
		link(id, "ON_DEVICE", p.devices.first+customer)
		link(id, "FROM_ADDRESS", anyOf(p.addresses))
		link(id, "PAID_TO", p.merchants.first+p.pareto(0.3, p.merchants.count))
		link(id, "IN_CURRENCY", p.currencies.first+p.pareto(1.5, p.currencies.count))
	}
}
