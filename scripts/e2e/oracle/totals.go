package oracle

// Totals has a count and the sum of each integer property, for each table that a graph has as Parquet.
type Totals map[string]Total

// A Total is that of one table.
type Total struct {
	Rows int64
	Sums map[string]int64
}

// Totals names each table by its folder. A node is in that of each of its labels.
func (g Graph) Totals() Totals {
	totals := Totals{}
	for _, node := range g.nodes {
		if len(node.names) == 0 {
			totals.add("nodes/_NoLabel", node)
		}
		for _, label := range node.names {
			totals.add("nodes/"+label, node)
		}
	}
	for _, r := range g.relationships {
		totals.add("relationships/"+r.names[0], r)
	}
	return totals
}

func (t Totals) add(table string, e *element) {
	total := t[table]
	if total.Rows == 0 {
		total.Sums = map[string]int64{}
	}
	total.Rows++
	for key := range e.properties {
		if number, isInteger := e.integer(key); isInteger {
			total.Sums[key] += number
		}
	}
	t[table] = total
}

// Revenue sums quantity times price over the nodes that are OF a product.
func (g Graph) Revenue() (cents int64) {
	for _, r := range g.relationships {
		if r.has("OF") {
			quantity, _ := r.start.integer("quantity")
			price, _ := r.end.integer("cents")
			cents += quantity * price
		}
	}
	return cents
}

func (c content) integer(key string) (_ int64, isInteger bool) {
	switch value := c.properties[key].(type) {
	case int:
		return int64(value), true
	case int64:
		return value, true
	}
	return 0, false
}
