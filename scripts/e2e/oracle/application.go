package oracle

import (
	"maps"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j/dbtype"
)

// An action is something that the application does to one live entity with a label or a type.
type action struct {
	name, subject string
	do            func(m *Model, e *entity)
}

// deletions come early in the day, so that Neo4j has freed their ids by the time of the other actions.
var deletions = []action{
	{"cancel an order", "Order", func(m *Model, order *entity) {
		for _, r := range m.links(order, "HAS_LINE") {
			m.remove(r.end)
		}
		m.remove(order)
	}},
	{"delete an order and forget its lines", "Order", removeIt},
	{"delete a line", "Line", removeIt},
	{"delete an item", "Item", removeIt},
	{"delete a reading", "Reading", removeIt},
	{"delete a commit", "Commit", removeIt},
	{"delete a payment", "PAID", removeIt},
	{"delete a review", "REVIEWED", removeIt},
	{"unlink an order from its customer", "BY", removeIt},
	{"unlink a commit", "PARENT", removeIt},
	{"unlink a customer from an address", "LIVES_AT", removeIt},
	{"replace a customer", "Customer", func(m *Model, customer *entity) {
		heir := m.addCustomer()
		for _, r := range m.links(customer, "OWNS") {
			m.link(heir, "OWNS", r.end, r.properties)
		}
		m.remove(customer)
	}},
	{"merge an order's customer into another", "BY", func(m *Model, by *entity) {
		heir := m.addCustomer()
		for _, r := range m.links(by.end, "BY") {
			m.link(r.start, "BY", heir, nil)
		}
		m.remove(by.end)
	}},
	{"replace an account", "Account", func(m *Model, account *entity) {
		m.addAccount(m.anyOf("Customer"))
		m.remove(account)
	}},
	{"replace a device", "Device", func(m *Model, device *entity) {
		m.addDevice()
		m.remove(device)
	}},
	{"replace a credential", "Credential", func(m *Model, credential *entity) {
		m.addCredential()
		m.remove(credential)
	}},
}

func removeIt(m *Model, e *entity) { m.remove(e) }

var changes = []action{
	// Edits that leave a node recognisable.
	{"change a customer's e-mail", "Customer", setUnique("email")},
	{"correct a customer's id", "Customer", setUnique("id")},
	{"correct an order's number", "Order", setUnique("number")},
	{"convert an account", "Account", setUnique("status", "currency")}, // Only its key stays.
	{"anonymise a customer", "Customer", setUnique("email", "tier")},
	{"change a price", "Product", increment("cents")},
	{"update a sensor", "Sensor", increment("firmware")},
	{"go on with a cart", "Cart", increment("step")},
	{"reword a commit", "Commit", setUnique("message")},
	{"correct a payment", "PAID", increment("cents")},
	{"change a share", "OWNS", increment("share")},
	{"change a password", "Customer", func(m *Model, e *entity) { m.edit(e, properties{"password": m.secret()}) }},
	{"change a credential", "Credential", func(m *Model, e *entity) { m.edit(e, properties{"hash": m.secret()}) }},
	{"promote a customer", "Customer", func(m *Model, customer *entity) {
		if !customer.has("Vip") {
			m.addLabel(customer, "Vip")
		}
	}},
	{"dispute an order", "Order", func(m *Model, e *entity) { m.edit(e, properties{"status": "DISPUTED"}) }},
	{"look at an order", "Order", func(m *Model, e *entity) {
		m.edit(e, properties{"seen": dbtype.Date(m.cutoff.AddDate(0, 2, 0))})
	}},
	{"settle the disputes", "Order", func(m *Model, _ *entity) {
		for _, order := range m.all("Order") {
			if order.properties["status"] == "DISPUTED" && !m.edited[order] {
				m.edit(order, properties{"status": "PAID"})
			}
		}
	}},

	// Edits that do not.
	{"correct a reading", "Reading", func(m *Model, reading *entity) {
		m.editBeyondRecognition(reading, properties{"value": reading.properties["value"].(int) + 2})
	}},
	{"correct an address", "Address", func(m *Model, address *entity) {
		m.editBeyondRecognition(address, properties{"zone": m.unique("zone")})
	}},

	// New times.
	{"re-date an order", "Order", (*Model).redateOrder},
	{"re-date a commit", "Commit", (*Model).redate},
	{"re-date a payment", "PAID", (*Model).redate},
	{"re-date a review", "REVIEWED", (*Model).redate},
	{"draft an order", "Customer", func(m *Model, customer *entity) { m.addDraft(customer, nil) }},
	{"place a draft", "Order", func(m *Model, _ *entity) {
		for _, order := range m.all("Order") {
			if order.ownTime().IsZero() && !m.edited[order] {
				m.redateOrder(order)
				return
			}
		}
	}},

	// Moves.
	{"move an order to another customer", "BY", moveEnd("Customer")},
	{"move a customer", "LIVES_AT", moveEnd("Address")},
	{"move a product", "Product", func(m *Model, product *entity) {
		moveEnd("Category")(m, m.links(product, "IN")[0])
	}},
	{"move a line to another order", "HAS_LINE", moveStart("Order")},
	{"sell an account", "OWNS", moveStart("Customer")},

	// Saves, as an object mapper makes them.
	{"save an order", "Order", (*Model).recreateLinks},
	{"dispute an order and save it", "Order", func(m *Model, order *entity) {
		m.edit(order, properties{"status": "DISPUTED"})
		m.recreateLinks(order)
	}},

	// Additions to what may be archived already.
	{"add a line", "Order", (*Model).addLine},
	{"open an account", "Customer", (*Model).addAccount},
	{"redeem a coupon", "Order", func(m *Model, order *entity) { m.link(order, "REDEEMS", m.anyOf("Coupon"), nil) }},
	{"book an order late", "Customer", func(m *Model, customer *entity) { m.addOrderBy(customer, m.anyInstant()) }},
	{"book a new customer's order late", "Customer", func(m *Model, _ *entity) {
		m.addOrderBy(m.addCustomer(), m.anyInstant())
	}},
	{"book a payment late", "Account", func(m *Model, _ *entity) { m.addPayment(m.anyInstant()) }},
}

// BeginDay moves the clock and the cutoff on, and makes the day's deletions.
func (m *Model) BeginDay() {
	m.night++
	m.cutoff = m.cutoff.Add(Period)
	m.act(deletions)
}

// FinishDay makes the day's other changes, and adds its events.
func (m *Model) FinishDay() {
	for _, device := range m.all("Device") {
		if !m.edited[device] {
			m.edit(device, properties{"updatedAt": m.night})
		}
	}
	m.act(changes)
	m.addEvents(m.cutoff.Add(headStart - Period))
	// A restore may have brought back a user's earlier cart.
	if m.CartConstraint && slices.Max(slices.Collect(maps.Values(m.cartsByUser()))) == 1 {
		m.source.Run("CREATE " + cartConstraint)
	}
}

// act does about half of the actions, in a random order.
func (m *Model) act(actions []action) {
	for _, i := range m.random.Perm(len(actions))[:len(actions)/2] {
		if subject := m.chooseSubject(actions[i].subject); subject != nil {
			actions[i].do(m, subject)
			m.Statistics["times the application chose to "+actions[i].name]++
		}
	}
}

// chooseSubject prefers what has been archived as due, since a change to that is the hardest to follow.
func (m *Model) chooseSubject(name string) *entity {
	candidates := slices.DeleteFunc(m.all(name), func(e *entity) bool { return m.edited[e] })
	archived := slices.DeleteFunc(slices.Clone(candidates), func(e *entity) bool { return e.archived == nil })
	switch {
	case len(archived) > 0 && m.random.IntN(4) > 0:
		return oneOf(m, archived...)
	case len(candidates) > 0:
		return oneOf(m, candidates...)
	}
	return nil
}

func setUnique(keys ...string) func(*Model, *entity) {
	return func(m *Model, e *entity) {
		values := properties{}
		for _, key := range keys {
			values[key] = m.unique(key)
		}
		m.edit(e, values)
	}
}

func increment(key string) func(*Model, *entity) {
	return func(m *Model, e *entity) {
		number, _ := e.properties[key].(int) // It may have been redacted.
		m.edit(e, properties{key: number + 1})
	}
}

func moveStart(label string) func(*Model, *entity) {
	return func(m *Model, r *entity) {
		m.remove(r)
		m.link(m.anyOf(label), r.names[0], r.end, r.properties)
	}
}

func moveEnd(label string) func(*Model, *entity) {
	return func(m *Model, r *entity) {
		m.remove(r)
		m.link(r.start, r.names[0], m.anyOf(label), r.properties)
	}
}

func (m *Model) recreateLinks(node *entity) {
	for _, r := range m.links(node) {
		m.remove(r)
		m.link(r.start, r.names[0], r.end, r.properties)
	}
}

// anyInstant is in one of the last five periods, of which the newest two are not due.
func (m *Model) anyInstant() time.Time {
	start := m.cutoff.Add(headStart - time.Duration(1+m.random.IntN(5))*Period)
	if start.Before(Epoch) {
		start = Epoch
	}
	return m.instantIn(start)
}

func (m *Model) redate(e *entity) { m.edit(e, properties{"at": stored(e.names[0], m.anyInstant())}) }

func (m *Model) redateOrder(order *entity) {
	m.redate(order)
	m.remove(m.links(order, "ON")...)
	m.link(order, "ON", m.dayOf(order.ownTime().UTC()), nil)
}
