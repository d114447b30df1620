package throttle

import (
	"net/netip"
	"slices"
)

// room seats guests, and knows how many each client has. Its lobby's lock guards it.
type room struct {
	size int
	// seats are in order of arrival.
	seats   []seat
	parties map[netip.Prefix]*party
}

type seat struct {
	guest *Guest
	party *party
}

type party struct {
	source netip.Prefix
	size   int
}

func newRoom(size int) *room { return &room{size: size, parties: map[netip.Prefix]*party{}} }

func (r *room) full() bool { return len(r.seats) >= r.size }

func (r *room) find(g *Guest) int {
	return slices.IndexFunc(r.seats, func(s seat) bool { return s.guest == g })
}

func (r *room) add(g *Guest) { r.seats = append(r.seats, seat{g, r.join(g.source)}) }

func (r *room) remove(g *Guest) {
	if i := r.find(g); i >= 0 {
		r.quit(r.seats[i].party)
		r.seats = slices.Delete(r.seats, i, i+1)
	}
}

// recount follows a change of a guest's source.
func (r *room) recount(g *Guest) {
	if i := r.find(g); i >= 0 {
		r.quit(r.seats[i].party)
		r.seats[i].party = r.join(g.source)
	}
}

func (r *room) join(source netip.Prefix) *party {
	if r.parties[source] == nil {
		r.parties[source] = &party{source: source}
	}
	r.parties[source].size++
	return r.parties[source]
}

func (r *room) quit(p *party) {
	if p.size--; p.size == 0 {
		delete(r.parties, p.source)
	}
}

// nextOut is the oldest guest of the client that has the most.
func (r *room) nextOut() *Guest {
	return slices.MaxFunc(r.seats, func(a, b seat) int { return a.party.size - b.party.size }).guest
}
