package throttle

import (
	"cmp"
	"container/heap"
	"net/netip"
)

// room seats guests, and knows how many each client has. Its lobby's lock guards it.
type room struct {
	size     int
	arrivals int64
	seats    map[*Guest]*seat
	parties  map[netip.Prefix]*party
	largest  ranking[*party]
}

type seat struct {
	place
	guest   *Guest
	arrival int64
	party   *party
}

func (s *seat) Outranks(other *seat) bool { return s.arrival < other.arrival }

// party is one client's guests. It is never empty.
type party struct {
	place
	source netip.Prefix
	oldest ranking[*seat]
}

func (p *party) Outranks(other *party) bool {
	return cmp.Or(cmp.Compare(len(other.oldest), len(p.oldest)), cmp.Compare(p.oldest[0].arrival, other.oldest[0].arrival)) < 0
}

func newRoom(size int) *room {
	return &room{size: size, seats: map[*Guest]*seat{}, parties: map[netip.Prefix]*party{}}
}

func (r *room) full() bool { return len(r.seats) >= r.size }

func (r *room) add(g *Guest) {
	r.arrivals++
	r.seats[g] = &seat{guest: g, arrival: r.arrivals}
	r.join(r.seats[g])
}

func (r *room) remove(g *Guest) {
	if s := r.seats[g]; s != nil {
		r.quit(s)
		delete(r.seats, g)
	}
}

// recount follows a change of a guest's source.
func (r *room) recount(g *Guest) {
	if s := r.seats[g]; s != nil {
		r.quit(s)
		r.join(s)
	}
}

func (r *room) join(s *seat) {
	source := s.guest.source
	if s.party = r.parties[source]; s.party != nil {
		heap.Push(&s.party.oldest, s)
		heap.Fix(&r.largest, s.party.index)
		return
	}
	s.party = &party{source: source}
	r.parties[source] = s.party
	heap.Push(&s.party.oldest, s)
	heap.Push(&r.largest, s.party)
}

func (r *room) quit(s *seat) {
	p := s.party
	if len(p.oldest) == 1 {
		heap.Remove(&r.largest, p.index)
		delete(r.parties, p.source)
		return
	}
	heap.Remove(&p.oldest, s.index)
	heap.Fix(&r.largest, p.index)
}

// nextOut is the oldest guest of the client that has the most.
func (r *room) nextOut() *Guest { return r.largest[0].oldest[0].guest }
