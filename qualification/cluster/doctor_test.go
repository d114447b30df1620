package cluster

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestDoctorOfACrowdLogsInToFew(t *testing.T) {
	c := rig.NewCluster(t, 1)
	node := c.Nodes[0]
	var logins atomic.Int64
	newReachableCrowd(t, c, 20)[0].Tap(func() rig.Tap {
		logins.Add(1)
		return func(bool, []byte) {}
	})
	addMachines(t, c.DB.Pool(), "away-", 9980)

	began := time.Now()
	doctor := node.CLI("", "doctor")
	t.Logf("10,000 Machines took %s:\n%s", time.Since(began), doctor.Output())
	doctor.Fails("away-1, away-10, away-100, away-1000 and", "raise --logins", "and 12 more: A new login")
	rig.WantEqual(t, "logins", logins.Load(), 16)
	rig.WantEqual(t, "it fits a screen", strings.Count(doctor.Output(), "\n") < 20, true)
}
