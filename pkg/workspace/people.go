package workspace

import (
	"reflect"
	"slices"
	"time"
)

const (
	// maxListed bounds the names in one [People], apart from the reader's and the writer's.
	maxListed = 20
	// News of people is spaced out by the size of its audience, so that a crowd's
	// arrival costs a bounded number of frames a second.
	peopleRest        = 50 * time.Millisecond
	peopleRestPerHead = 2 * time.Millisecond
)

// People is who watches a session, in order of arrival, and who has the Machine's control.
type People struct {
	Watching []Watcher `json:"watching"`
	// More counts the names that are left out.
	More   int    `json:"more,omitempty"`
	Writer string `json:"writer"`
}

// Watcher is all of a session's attachments under one name.
type Watcher struct {
	Name    string `json:"name"`
	Link    bool   `json:"link,omitempty"`
	You     bool   `json:"you,omitempty"`
	Control bool   `json:"control,omitempty"`
	Count   int    `json:"count"`
}

// audience is a session's watchers, as nobody in particular sees them.
type audience []Watcher

func (all audience) find(v Visitor) int {
	return slices.IndexFunc(all, func(w Watcher) bool { return w.Name == v.Name && w.Link == v.Link })
}

func (all *audience) add(v Visitor) {
	if i := all.find(v); i >= 0 {
		(*all)[i].Count++
	} else {
		*all = append(*all, Watcher{Name: v.Name, Link: v.Link, Count: 1})
	}
}

func (all *audience) remove(v Visitor) {
	i := all.find(v)
	if (*all)[i].Count--; (*all)[i].Count == 0 {
		*all = slices.Delete(*all, i, i+1)
	}
}

// peopleNews paces the telling. It is guarded by the Machine's lock.
type peopleNews struct {
	// edition rises when attachments are to look again.
	edition          int
	resting, waiting bool
}

// peopleChanged tells the attachments, now or after the rest. m.mu is held.
func (m *Machine) peopleChanged() {
	news := &m.people
	if news.waiting = news.resting; news.waiting {
		return
	}
	news.edition++
	news.resting = true
	for a := range m.attachments {
		// One that is still opening is told after its first layout.
		if a.toldPeople != nil {
			a.wake()
		}
	}
	time.AfterFunc(peopleRest+time.Duration(len(m.attachments))*peopleRestPerHead, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if news.resting = false; news.waiting {
			m.peopleChanged()
		}
	})
}

// newPeople is what the client has yet to be told, if anything. A change of control
// does not wait for the next edition, so that the two agree.
func (a *Attachment) newPeople(controlChanged bool) *People {
	m := a.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if !controlChanged && a.edition == m.people.edition {
		return nil
	}
	a.edition = m.people.edition
	people := a.people()
	if reflect.DeepEqual(people, a.toldPeople) {
		return nil
	}
	a.toldPeople = people
	return people
}

// people is called with the Machine's lock held.
func (a *Attachment) people() *People {
	all, people := a.session.audience, &People{}
	you, writing := all.find(a.visitor), -1
	if w := a.machine.writer; w != nil && w.attachment != nil {
		here := w.attachment.session == a.session
		if here {
			writing = all.find(w.attachment.visitor)
		}
		if here || !a.visitor.Link {
			people.Writer = w.attachment.visitor.Name
		}
	}
	for i, watcher := range all {
		if watcher.You, watcher.Control = i == you, i == writing; i < maxListed || watcher.You || watcher.Control {
			people.Watching = append(people.Watching, watcher)
		}
	}
	people.More = len(all) - len(people.Watching)
	return people
}
