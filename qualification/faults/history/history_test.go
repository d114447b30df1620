package history

import (
	"slices"
	"testing"
	"time"
)

func at(second int64) time.Time { return time.Unix(second, 0) }

func lease(second int64, incarnation string, expires int64) Lease {
	return Lease{at(second), at(second), incarnation, incarnation[:1], at(expires)}
}

// sound is a history in which node a's lease expires at 25, b takes over and
// releases at 40, and b claims again through a second tunnel.
func sound() *History {
	return &History{
		Leases: []Lease{lease(0, "a1", 15), lease(0, "b1", 15), lease(10, "a1", 25), lease(14, "b1", 99), lease(35, "a1", 35)},
		Routes: []Route{
			{at(2), "m", 1, "a1", "first"},
			{at(27), "m", 2, "b1", "second"},
			{at(40), "m", 2, "", ""},
			{at(43), "m", 3, "b1", "third"},
		},
		Tunnels: []Tunnel{
			{"a", "m", at(1), at(3), []time.Time{at(3), at(24)}},
			{"b", "m", at(26), at(28), []time.Time{at(28), at(39)}},
			{"b", "m", at(42), at(44), []time.Time{at(44)}},
		},
		Panes: []Pane{
			{Name: "left", Received: "<1><4><2><5>", Before: "7 8", After: "7 8"},
			{Name: "right", Received: "<6><8>", Before: "7 9", After: "7 9"},
		},
		Attachments: []Attachment{{"left", []Token{1, 2, 3}, "closed"}, {"left", []Token{4, 5}, ""}},
		Sends:       []Send{{"right", 6, Done}, {"right", 7, "owner_unreachable"}, {"right", 8, Ambiguous}, {"right", 9, Ambiguous}},
	}
}

func write(tunnel int, seconds ...int64) func(*History) {
	return func(h *History) {
		for _, second := range seconds {
			h.Tunnels[tunnel].Writes = append(h.Tunnels[tunnel].Writes, at(second))
		}
	}
}

func frozen(node string, from, to int64, then func(*History)) func(*History) {
	return func(h *History) {
		h.Freezes = []Freeze{{node, at(from), at(to)}}
		then(h)
	}
}

func read(pane int, text string) func(*History) {
	return func(h *History) { h.Panes[pane].Received = text }
}

func TestEachFlawBreaksItsOwnRule(t *testing.T) {
	for name, c := range map[string]struct {
		flaw func(*History)
		want Rule
	}{
		"none":                                 {func(*History) {}, ""},
		"one write straight after a freeze":    {frozen("a", 20, 30, write(0, 30)), ""},
		"two writes after a freeze":            {frozen("a", 20, 30, write(0, 30, 30)), OnlyOwnerDispatches},
		"a write after another node's freeze":  {frozen("b", 20, 30, write(0, 30)), OnlyOwnerDispatches},
		"a write after an earlier freeze":      {frozen("a", 11, 12, write(0, 30)), OnlyOwnerDispatches},
		"a write past the lease, with no heir": {write(0, 26), OnlyOwnerDispatches},
		"a write after the release":            {write(1, 41), OnlyOwnerDispatches},
		"a write to the owner's older tunnel":  {write(1, 45), OnlyOwnerDispatches},
		"a write after giving up the lease":    {func(h *History) { h.Leases[4] = lease(20, "a1", 20) }, OnlyOwnerDispatches},
		"a tunnel on another node's claim":     {func(h *History) { h.Tunnels[2].Node = "a" }, OnlyOwnerDispatches},
		"a tunnel on an older tunnel's claim":  {func(h *History) { h.Tunnels[2].Opened = at(44) }, OnlyOwnerDispatches},
		"a claim against a valid lease":        {func(h *History) { h.Leases[2].Expires = at(30) }, OneOwner},
		"a lease that came back":               {func(h *History) { h.Leases[2] = lease(16, "a1", 25) }, ExpiryIsFinal},
		"a renewal that undid a surrender": {func(h *History) {
			h.Leases = append(h.Leases, lease(50, "b1", 50), Lease{at(49), at(51), "b1", "b", at(99)})
		}, ExpiryIsFinal},
		"an epoch used twice":            {func(h *History) { h.Routes[3].Epoch = 2 }, EpochsRise},
		"an epoch reset by a release":    {func(h *History) { h.Routes[2].Epoch = 0 }, EpochsRise},
		"a doubled token":                {read(0, "<1><2><2><4><5>"), AtMostOnce},
		"a doubled send":                 {read(1, "<6><8><8>"), AtMostOnce},
		"swapped tokens":                 {read(0, "<2><1><4><5>"), InOrder},
		"a gap before a break":           {read(0, "<1><3><4><5>"), LossIsTold},
		"a tail lost in silence":         {read(0, "<1><2><4>"), LossIsTold},
		"a torn token":                   {read(0, "<1><2><3<4><5>"), OnlyWhatWasTyped},
		"a token in the wrong pane":      {read(1, "<6><3>"), OnlyWhatWasTyped},
		"a refused send that arrived":    {read(1, "<6><7>"), AnswersAreTrue},
		"a confirmed send that was lost": {read(1, "<8>"), AnswersAreTrue},
		"a program that was replaced":    {func(h *History) { h.Panes[1].After = "7 10" }, SessionsSurvive},
	} {
		t.Run(name, func(t *testing.T) {
			h := sound()
			c.flaw(h)
			violations := h.Check()
			if (len(violations) == 0) != (c.want == "") || slices.ContainsFunc(violations, func(v Violation) bool { return v.Rule != c.want }) {
				t.Fatalf("got %v, want only %q", violations, c.want)
			}
		})
	}
}
