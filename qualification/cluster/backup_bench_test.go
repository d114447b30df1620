package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// BenchmarkBackup copies a serving Deployment, and restores it into an empty database of the same server, in turn with PostgreSQL's own tools.
func BenchmarkBackup(b *testing.B) {
	for _, size := range []struct {
		name     string
		machines int
	}{{"10 Machines", 10}, {"10,000 Machines and a million audit entries", 10_000}} {
		rig.Once(b, size.name, func(b *testing.B) {
			var f figures
			defer f.print()
			c, node, db := newLoneNode(b)
			addMachines(b, db, "host-", size.machines)
			if size.machines > 10 {
				fill(b, db)
			}
			dir, source := rig.TempDir(b), db.Config().ConnString()
			ours, theirs := filepath.Join(dir, "backup"), filepath.Join(dir, "dump")
			restored := rig.TempDir(b)
			rig.Check(b, os.Link(filepath.Join(node.Data, "secret"), filepath.Join(restored, "secret")))
			measure := func(name, program string, args ...string) {
				var peak float64
				f.time(name, func() {
					p := rig.Start(b, []string{"OWLMUX_DATA=" + restored}, program, args...)
					// The kernel's own record of the peak would count this process's memory too.
					for ; !p.Exited(); time.Sleep(2 * time.Millisecond) {
						status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
						if found := peakMemory.FindSubmatch(status); found != nil {
							peak = rig.Must(strconv.ParseFloat(string(found[1]), 64))(b)
						}
					}
					p.Succeeds()
				})
				f.add(name+", peak MiB", peak/1024)
			}
			for range 3 {
				measure("backup", "owlmux-server", "backup", ours, "--data", node.Data, "--database-url", source)
				measure("pg_dump", "/usr/bin/env", "pg_dump", "--format=custom", "--compress=1", "--file", theirs, source)
				measure("restore", "owlmux-server", "restore", ours, "--database-url", c.DB.NewDatabase().Config().ConnString())
				measure("pg_restore", "/usr/bin/env", "pg_restore", "--single-transaction", "--dbname", c.DB.NewDatabase().Config().ConnString(), theirs)
			}
			measure("restore into a new private database", "owlmux-server", "restore", ours)
			for name, file := range map[string]string{"backup": ours, "pg_dump": theirs} {
				f.add(name+", KiB", float64(rig.Must(os.Stat(file))(b).Size())/1024)
			}
		})
	}
}
