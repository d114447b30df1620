package team

import (
	"slices"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

// A fenced node runs on without a lease, so nothing makes it stop for a change of the Deployment's key.
func TestAFencedNodeRefusesAReplacedDeploymentKey(t *testing.T) {
	t.Parallel()
	c, ctx := rig.NewCluster(t, 1, rig.ShortLease...), t.Context()
	fenced, next := c.Nodes[0], strings.Repeat("k", 32)
	fenced.CLI("", "fence", "a").Succeeds()
	admin := issue(t, fenced, "ada", access.Admin)

	env := append(slices.Clone(c.Env), "OWLMUX_API_KEY="+next)
	rig.Start(t, env, "owlmux-server", "serve", "--listen", "127.0.0.1:0").Listening()
	_, err := fenced.API.AddKey(ctx, access.KeySpec{Name: new("heir"), Role: new(access.Admin)})
	rig.WantProblem(t, err, problem.Unauthenticated)
	_, err = fenced.API.Audit(ctx, audit.Filter{})
	rig.WantProblem(t, err, problem.Unauthenticated)
	rig.WantEqual(t, "keys, as a named admin still sees them there", len(rig.Must(holding(fenced, admin).Keys(ctx))(t)), 1)
}
