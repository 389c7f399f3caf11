package oracle

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"

	"github.com/coldgraph/coldgraph/scripts/testbed"
)

// The graph, with its keys in braces. An asterisk marks what has a time.
//
//	(Order* {number})-HAS_LINE->(Line)-OF->(Product {sku})-IN->(Category)-IN->(Category)
//	(Order)-BY->(Customer {id} {email})-LIVES_AT->(Address)-IN->(Country)
//	(Order)-ON->(Day)<-HAS-(Month)<-HAS-(Year)      (Order)-REDEEMS->(Coupon)     (Product)-TAGGED->()
//	(Order)-SIGNED_WITH->(Credential {id})-KEPT_IN->(Vault)      (Customer)-HAS_TOKEN->(Token)
//	(Customer)-REVIEWED*->(Order)      (Customer)-OWNS->(Account {iban})-PAID*->(Account)
//	(Item)-IN_CART->(Cart* {user})     (Item)-OF->(Product)
//	(Reading*)<-MEASURED-(Sensor {uuid})-PART_OF->(Device)-STANDS_AT->(Address)
//	(Commit*)-PARENT->(Commit)         (Commit)-DEPLOYED_TO->(Device)
//	(Setting)-OVERRIDES->(Setting), which nothing links to the rest

const (
	day = 24 * time.Hour
	// Period is how far the cutoff moves each night.
	Period = 15 * day
	// headStart is how far the application's clock is ahead of the cutoff.
	headStart = 2 * Period
)

// Epoch is the earliest time in the graph.
var Epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

const cartConstraint = "CONSTRAINT cart_user IF NOT EXISTS FOR (n:Cart) REQUIRE n.user IS UNIQUE"

// New fills an empty source with the long-lived nodes, and with the events that precede the first day.
func New(t testing.TB, source *testbed.Graph, random *rand.Rand, variant Variant) *Model {
	m := &Model{
		Variant:    variant,
		Statistics: map[string]int{},
		t:          t,
		source:     source,
		random:     random,
		occupants:  map[sourceID]*entity{},
		uniques:    map[string]bool{},
		cutoff:     Epoch,
		labelSets:  map[string]bool{},
		edited:     map[*entity]bool{},
	}
	for _, key := range [][2]string{
		{"Order", "number"}, {"Customer", "id"}, {"Customer", "email"}, {"Product", "sku"}, {"Credential", "id"},
	} {
		source.Run(fmt.Sprintf("CREATE CONSTRAINT FOR (n:%s) REQUIRE n.%s IS UNIQUE", key[0], key[1]))
	}
	source.Run("CALL db.createProperty('seen')") // A run refuses a last_used that the source has never had.
	m.addCatalogue()
	m.addPlaces()
	m.addBackOffice()
	for range 12 {
		m.addCustomer()
		m.addDevice()
	}
	for start := Epoch; start.Before(Epoch.Add(headStart)); start = start.Add(Period) {
		m.addEvents(start)
	}
	return m
}

func oneOf[T any](m *Model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *Model) anyOf(name string) *entity { return oneOf(m, m.all(name)...) }

// unique returns a text that no other property has, or ever had.
func (m *Model) unique(prefix string) string {
	value := fmt.Sprint(prefix, "-", len(m.uniques)+1)
	m.uniques[value] = true
	return value
}

// secret returns a value that must not be archived if the round leaves things out.
func (m *Model) secret() string {
	if m.LeaveOut {
		return m.unique(Secret)
	}
	return m.unique("harmless")
}

// instantIn returns a time in the period that begins at start.
func (m *Model) instantIn(start time.Time) time.Time {
	return start.Add(time.Duration(m.random.Int64N(int64(Period)))).Truncate(time.Second)
}

// stored gives a time the form that a label or a type keeps it in.
func stored(name string, at time.Time) any {
	switch name {
	case "Order":
		return at.In(time.FixedZone("Offset", 2*60*60))
	case "Reading":
		return dbtype.Date(at.Truncate(day))
	case "Cart":
		return at.Format(time.DateTime)
	}
	return at.UnixMilli()
}

func (m *Model) addCatalogue() {
	root := m.create("Category", properties{"name": m.unique("category")})
	for range 2 {
		category := m.create("Category", properties{"name": m.unique("category")})
		m.link(category, "IN", root, nil)
		tag := m.create("", properties{"tag": m.unique("tag")})
		for range 2 {
			product := m.create("Product", properties{"sku": m.unique("sku"), "cents": 100})
			m.link(product, "IN", category, nil)
			m.link(product, "TAGGED", tag, properties{"weight": 1})
		}
		m.create("Coupon", properties{"code": m.unique("coupon")})
	}
}

// addPlaces adds addresses that have no key, and no property that differs on all of them.
func (m *Model) addPlaces() {
	for range 3 {
		country := m.create("Country", properties{"name": m.unique("country")})
		for i := range 4 {
			m.link(m.create("Address", properties{"floor": i % 2, "zone": "north"}), "IN", country, nil)
		}
	}
}

func (m *Model) addBackOffice() {
	base := m.create("Setting", properties{"value": m.unique(Secret)})
	m.link(m.create("Setting", properties{"value": m.unique(Secret)}), "OVERRIDES", base, properties{"why": Secret})
	m.create("Vault", properties{"place": m.secret()})
	for range 3 {
		m.addCredential()
	}
}

func (m *Model) addCredential() {
	credential := m.create("Credential", properties{"id": m.unique("credential"), "hash": m.secret()})
	m.link(credential, "KEPT_IN", m.anyOf("Vault"), nil)
}

func (m *Model) addCustomer() *entity {
	customer := m.create("Customer", properties{
		"id": m.unique("customer"), "email": m.unique("mail"), "tier": oneOf(m, 1, 2), "password": m.secret(),
	})
	m.link(customer, "LIVES_AT", m.anyOf("Address"), nil)
	m.link(customer, "HAS_TOKEN", m.create("Token", properties{"value": m.secret()}), nil)
	m.addAccount(customer)
	return customer
}

func (m *Model) addAccount(owner *entity) {
	account := m.create("Account", properties{"iban": m.unique("iban"), "status": "OPEN", "currency": "EUR"})
	m.link(owner, "OWNS", account, properties{"share": 100})
}

// addDevice adds a device without a key, which only its fingerprint tells from others.
func (m *Model) addDevice() {
	device := m.create("Device", properties{
		"fingerprint": m.unique("print"), "model": oneOf(m, "A", "B"), "updatedAt": m.night, "password": m.secret(),
	})
	m.link(device, "STANDS_AT", m.anyOf("Address"), nil)
	m.link(m.create("Sensor", properties{"uuid": m.unique("uuid"), "firmware": 1}), "PART_OF", device, nil)
}

// addEvents adds what happens in the period that begins at start.
func (m *Model) addEvents(start time.Time) {
	kinds := []func(time.Time){m.addOrder, m.addCart, m.addReadings, m.addCommit, m.addPayment}
	for range 4 {
		m.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		for _, add := range kinds {
			add(m.instantIn(start))
		}
	}
}

func (m *Model) addOrder(at time.Time) { m.addOrderBy(m.anyOf("Customer"), at) }

func (m *Model) addOrderBy(customer *entity, at time.Time) {
	order := m.addDraft(customer, stored("Order", at))
	m.link(order, "ON", m.dayOf(at), nil)
	if m.random.IntN(3) == 0 {
		m.link(order, "SIGNED_WITH", m.anyOf("Credential"), nil)
	}
	if m.random.IntN(3) == 0 {
		m.link(customer, "REVIEWED", order, properties{"at": stored("REVIEWED", m.instantIn(at)), "stars": 3})
	}
}

// addDraft adds an order, which is context for as long as its time is nil.
func (m *Model) addDraft(customer *entity, at any) *entity {
	order := m.create("Order", properties{
		"number": m.unique("number"), "invoice": m.unique("invoice"), "parcel": m.unique("parcel"),
		"status": "PAID", "at": at,
	})
	m.link(order, "BY", customer, nil)
	for range 2 + m.random.IntN(2) {
		m.addLine(order)
	}
	return order
}

// addLine adds a line without a key. Many lines are equal, also within one order.
func (m *Model) addLine(order *entity) {
	line := m.create("Line", properties{"quantity": oneOf(m, 1, 2)})
	m.link(order, "HAS_LINE", line, nil)
	m.link(line, "OF", m.anyOf("Product"), nil)
}

// dayOf returns a leaf of the time tree, which grows on demand.
func (m *Model) dayOf(at time.Time) *entity {
	var parent *entity
	for level, number := range []int{at.Year(), int(at.Month()), at.Day()} {
		parent = m.childOf(parent, []string{"Year", "Month", "Day"}[level], number)
	}
	return parent
}

func (m *Model) childOf(parent *entity, label string, number int) *entity {
	for _, node := range m.all(label) {
		if node.properties["number"] == number && (parent == nil || m.links(node, "HAS")[0].start == parent) {
			return node
		}
	}
	node := m.create(label, properties{"number": number})
	if parent != nil {
		m.link(parent, "HAS", node, nil)
	}
	return node
}

// addCart adds a cart of the first user who has none. So a user is unique, but comes back once the cart is purged.
func (m *Model) addCart(at time.Time) {
	carts := m.cartsByUser()
	user := 0
	for carts[user] > 0 {
		user++
	}
	cart := m.create("Cart", properties{"user": user, "at": stored("Cart", at), "step": 1})
	item := m.create("Item", properties{"quantity": 1})
	m.link(item, "IN_CART", cart, nil)
	m.link(item, "OF", m.anyOf("Product"), nil)
}

func (m *Model) cartsByUser() map[any]int {
	carts := map[any]int{}
	for _, cart := range m.all("Cart") {
		carts[cart.properties["user"]]++
	}
	return carts
}

// addReadings adds equal readings, which carry the uuid of their sensor.
func (m *Model) addReadings(at time.Time) {
	sensor := oneOf(m, m.all("Sensor")[:3]...)
	values := properties{"uuid": sensor.properties["uuid"], "at": stored("Reading", at), "value": oneOf(m, 1, 2)}
	for range 2 {
		m.link(sensor, "MEASURED", m.create("Reading", values), nil)
	}
}

// addCommit lengthens a chain whose nodes have no key.
func (m *Model) addCommit(at time.Time) {
	earlier := m.all("Commit")
	commit := m.create("Commit", properties{
		"sha": m.unique("sha"), "tree": m.unique("tree"), "message": "fix", "at": stored("Commit", at),
	})
	m.link(commit, "DEPLOYED_TO", m.anyOf("Device"), nil)
	if len(earlier) > 0 && m.random.IntN(5) > 0 {
		m.link(commit, "PARENT", earlier[len(earlier)-1], nil)
	}
}

// addPayment pays between few accounts, so that a new payment may have the id and the ends of a purged one.
func (m *Model) addPayment(at time.Time) {
	accounts := m.all("Account")
	payer := oneOf(m, accounts[:2]...)
	payee := oneOf(m, accounts[2:4]...)
	m.link(payer, "PAID", payee, properties{"at": stored("PAID", at), "cents": 5})
}
