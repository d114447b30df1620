package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/qualification/faults/history"
	"github.com/owlmux/owlmux/qualification/rig"
)

// report logs how much the run put to the test.
func (r *trial) report(h *history.History) {
	var typed, read, writes, claims int
	breaks, answers := map[string]int{}, map[string]int{}
	for _, a := range h.Attachments {
		typed += len(a.Typed)
		breaks[a.Told]++
	}
	for _, send := range h.Sends {
		answers[send.Answer]++
	}
	for _, p := range h.Panes {
		read += len(history.Tokens(p.Received))
	}
	for _, tunnel := range h.Tunnels {
		writes += len(tunnel.Writes)
	}
	for _, route := range h.Routes {
		if route.Owner != "" {
			claims++
		}
	}
	slices.Sort(r.recoveries)
	r.t.Logf("%d faults took effect, %d of them on an owner or the database: %v", r.total, r.onOwners, r.byKind)
	r.t.Logf("%d recoveries: median %.1f s, worst %.1f s", len(r.recoveries), r.recoveries[len(r.recoveries)/2].Seconds(), slices.Max(r.recoveries).Seconds())
	r.t.Logf("%d tokens typed in %d attachments, and %d sent; %d read by the panes", typed, len(h.Attachments), len(h.Sends), read)
	r.t.Logf("attachments were told %v; sends were answered %v", breaks, answers)
	r.t.Logf("%d epochs, %d tunnels, %d frames written to them", claims, len(h.Tunnels), writes)
}

// keepEvidence saves a failed run's history and logs.
func (r *trial) keepEvidence() {
	if !r.t.Failed() {
		return
	}
	dir := rig.Must(os.MkdirTemp("", "owlmux-faults"))(r.t)
	r.t.Log("the history and the logs are in", dir)
	save := func(name, text string) { rig.Check(r.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	save("haproxy.log", r.balancer.Output())
	for _, m := range r.machines {
		save("relay-"+m.name+".log", logs(m.relays))
	}
	for _, n := range r.nodes {
		save("node-"+n.name+".log", logs(n.lives))
	}
	r.buryDead()
	save("history.json", string(rig.Must(json.Marshal(r.history(r.writers)))(r.t)))
}

func logs(processes []*rig.Process) string {
	var log strings.Builder
	for _, p := range processes {
		fmt.Fprintf(&log, "=== process %d\n%s", p.PID(), p.Output())
	}
	return log.String()
}
