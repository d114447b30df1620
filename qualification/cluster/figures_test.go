package cluster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/owlmux/owlmux/qualification/rig"
)

// runs is how many samples a figure has, whatever -benchtime says.
const runs = 5

// figures prints each as its median and its range.
type figures struct {
	names   []string
	samples map[string][]float64
}

func (f *figures) add(name string, value float64) {
	if f.samples == nil {
		f.samples = map[string][]float64{}
	}
	if f.samples[name] == nil {
		f.names = append(f.names, name)
	}
	f.samples[name] = append(f.samples[name], value)
}

// time adds how long do takes.
func (f *figures) time(name string, do func()) {
	start := time.Now()
	do()
	f.add(name+", ms", milliseconds(time.Since(start)))
}

func (f *figures) print() {
	for _, name := range f.names {
		values := slices.Sorted(slices.Values(f.samples[name]))
		fmt.Printf("  %-72s %10.6g", name, values[len(values)/2])
		if len(values) > 1 {
			fmt.Printf("  (%.4g to %.4g, of %d)", values[0], values[len(values)-1], len(values))
		}
		fmt.Println()
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// spending is what a node and its database have used so far.
type spending struct {
	at            time.Time
	cpu, resident float64
	databaseCPU   float64
	// transactions includes those that only read. PostgreSQL may count them ten seconds late.
	transactions, writes, wal float64
}

func spent(b *testing.B, node *rig.Server, db *pgxpool.Pool) spending {
	metrics := node.Metrics()
	s := spending{at: time.Now(), cpu: metrics["process_cpu_seconds_total"], resident: metrics["process_resident_memory_bytes"]}
	var postmaster int
	rig.Check(b, db.QueryRow(b.Context(), `
		SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int,
			xact_commit + xact_rollback, pg_snapshot_xmax(pg_current_snapshot())::text::bigint, pg_current_wal_insert_lsn() - '0/0'
		FROM pg_stat_database WHERE datname = current_database()`).Scan(&postmaster, &s.transactions, &s.writes, &s.wal))
	s.databaseCPU = rig.ReadProcesses().CPU(postmaster).Seconds()
	return s
}

// addRates adds what was spent each second.
func (f *figures) addRates(while string, from, to spending) {
	seconds := to.at.Sub(from.at).Seconds()
	f.add(while+": the node's CPU, % of a core", 100*(to.cpu-from.cpu)/seconds)
	f.add(while+": PostgreSQL's CPU, % of a core", 100*(to.databaseCPU-from.databaseCPU)/seconds)
	f.add(while+": transactions a second", (to.transactions-from.transactions)/seconds)
	f.add(while+": transactions that write, a second", (to.writes-from.writes)/seconds)
	f.add(while+": WAL, bytes a second", (to.wal-from.wal)/seconds)
}

// addCosts adds what each of count things cost.
func (f *figures) addCosts(each string, count int, from, to spending) {
	f.add(each+": the node's CPU, ms", 1000*(to.cpu-from.cpu)/float64(count))
	f.add(each+": PostgreSQL's CPU, ms", 1000*(to.databaseCPU-from.databaseCPU)/float64(count))
	f.add(each+": transactions that write", (to.writes-from.writes)/float64(count))
	f.add(each+": WAL, bytes", (to.wal-from.wal)/float64(count))
}

// addRowSize adds what a row of each table takes, with its indexes.
func (f *figures) addRowSize(b *testing.B, db *pgxpool.Pool, tables ...string) {
	for _, table := range tables {
		var size float64
		rig.Check(b, db.QueryRow(b.Context(), fmt.Sprintf(`SELECT pg_total_relation_size('%[1]s') / count(*) FROM %[1]s`, table)).Scan(&size))
		f.add("a row of "+table+" with its indexes, bytes", size)
	}
}

// newLoneNode has no proxy before its database, since that would starve in this process, beside the load.
func newLoneNode(b *testing.B) (*rig.Cluster, *rig.Server, *pgxpool.Pool) {
	c := rig.NewCluster(b, 0)
	db := c.DB.Pool()
	node := rig.NewServer(b, "--node", "a", "--database-url", db.Config().ConnString())
	node.Name, c.Nodes = "a", []*rig.Server{node}
	return c, node, db
}
