package cluster

import (
	"fmt"
	"testing"

	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/qualification/rig"
)

// BenchmarkEnrollment adds Machines to Deployments that have some already. The page adds them by HTTP.
func BenchmarkEnrollment(b *testing.B) {
	for _, size := range []int{10, 10_000, 100_000} {
		rig.Once(b, fmt.Sprint("among ", size), func(b *testing.B) {
			var f figures
			defer f.print()
			_, node, db := newLoneNode(b)
			addMachines(b, db, "other-", size)
			for i := range runs {
				f.time("add by HTTP", func() {
					rig.Must(node.API.AddMachine(b.Context(), catalog.Spec{Name: fmt.Sprint("http-", i), User: "ann"}))(b)
				})
				f.time("machines add", func() { node.CLI("", "machines", "add", fmt.Sprint("command-", i), "--user", "ann").Succeeds() })
				m := node.AddMachine(fmt.Sprint("enrolled-", i), rig.NewTmux(b))
				m.Authorize()
				f.time("owlmux-relay enroll, with its SSH login", func() { m.Enroll(string(m.Invitation.Token)).Succeeds() })
				f.time("owlmux-relay run, until online", m.StartRelay)
			}
		})
	}
}
