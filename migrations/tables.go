package migrations

// tables has each table after those that it refers to. A test holds it to the schema.
var tables = []struct {
	name  string
	since int64
}{
	{"deployment", 1}, {"credentials", 1}, {"machines", 1}, {"routes", 1},
	{"nodes", 2}, {"incarnations", 1}, {"withdrawals", 2}, {"requests", 2},
	{"limits", 3}, {"keys", 3}, {"tickets", 3}, {"audit", 3}, {"attachments", 3}, {"revocations", 3}, {"endings", 3},
}

// Tables names the tables of a schema version, in an order in which they can be filled.
// A database that OwlMux shares has others too.
func Tables(schema int64) (names []string) {
	for _, table := range tables {
		if table.since <= schema {
			names = append(names, table.name)
		}
	}
	return names
}
