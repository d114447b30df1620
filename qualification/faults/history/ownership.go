package history

import (
	"slices"
	"time"
)

func stamp(t time.Time) string { return t.UTC().Format("15:04:05.000000") }

// node is the name of an incarnation's node.
func (h *History) node(incarnation string) string {
	if i := slices.IndexFunc(h.Leases, func(l Lease) bool { return l.Incarnation == incarnation }); i >= 0 {
		return h.Leases[i].Node
	}
	return ""
}

func (l Lease) givenUp() bool { return !l.Expires.After(l.At) }

// follow is the end of a lease after this change. Giving up one that has expired does not move it.
func (l Lease) follow(end time.Time) time.Time {
	if l.givenUp() && end.Before(l.Expires) {
		return end
	}
	return l.Expires
}

// expiry is when an incarnation's lease ended.
func (h *History) expiry(incarnation string) (end time.Time) {
	for _, lease := range h.Leases {
		if lease.Incarnation == incarnation {
			end = lease.follow(end)
		}
	}
	return end
}

func (h *History) checkLeases() (v verdict) {
	ends, givenUp := map[string]time.Time{}, map[string]bool{}
	for _, lease := range h.Leases {
		end, known := ends[lease.Incarnation]
		if known && (lease.Asked.After(end) || givenUp[lease.Incarnation]) && !lease.givenUp() {
			v.add(ExpiryIsFinal, "node %s's ended at %s and was renewed at %s", lease.Node, stamp(end), stamp(lease.At))
		}
		ends[lease.Incarnation], givenUp[lease.Incarnation] = lease.follow(end), lease.givenUp()
	}
	return v
}

func (h *History) checkRoutes() (v verdict) {
	latest := map[string]Route{}
	for _, route := range h.Routes {
		old := latest[route.Machine]
		latest[route.Machine] = route
		claimed := route.Owner != "" && (route.Owner != old.Owner || route.Connection != old.Connection)
		if route.Epoch < old.Epoch || claimed && route.Epoch == old.Epoch {
			v.add(EpochsRise, "%s went from %d to %d at %s", route.Machine, old.Epoch, route.Epoch, stamp(route.At))
		}
		if claimed && old.Owner != "" && h.expiry(old.Owner).After(route.At) {
			v.add(OneOwner, "%s was claimed at %s, while node %s held it until %s",
				route.Machine, stamp(route.At), h.node(old.Owner), stamp(h.expiry(old.Owner)))
		}
	}
	return v
}

func (h *History) checkTunnels() (v verdict) {
	for _, tunnel := range h.Tunnels {
		claim, end, found := h.claimOf(tunnel)
		if !found {
			v.add(OnlyOwnerDispatches, "node %s admitted %s at %s with no claim", tunnel.Node, tunnel.Machine, stamp(tunnel.Admitted))
			continue
		}
		late := slices.DeleteFunc(slices.Clone(tunnel.Writes), end.After)
		if len(late) == 0 || len(late) == 1 && h.frozenAt(tunnel.Node, end) {
			// A node that was stopped between its check and its write(2) makes that one write late.
			continue
		}
		v.add(OnlyOwnerDispatches, "node %s wrote %d frames to %s from %s to %s, after epoch %d had ended at %s",
			tunnel.Node, len(late), tunnel.Machine, stamp(late[0]), stamp(late[len(late)-1]), claim.Epoch, stamp(end))
	}
	return v
}

// claimOf finds the claim that a tunnel's node made during the handshake, and when it
// ended. A later claim, even by the same node, does not cover this tunnel.
func (h *History) claimOf(tunnel Tunnel) (claim Route, end time.Time, found bool) {
	for _, route := range h.Routes {
		switch {
		case route.Machine != tunnel.Machine:
		case route.At.After(tunnel.Opened) && route.At.Before(tunnel.Admitted) && h.node(route.Owner) == tunnel.Node:
			claim, end, found = route, h.expiry(route.Owner), true
		case route.Connection != claim.Connection && route.At.Before(end):
			end = route.At
		}
	}
	return claim, end, found
}

func (h *History) frozenAt(node string, t time.Time) bool {
	return slices.ContainsFunc(h.Freezes, func(f Freeze) bool { return f.Node == node && f.From.Before(t) && f.To.After(t) })
}
