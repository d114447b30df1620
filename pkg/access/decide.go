// Package access owns who a caller is and what it may do: keys, the devices and
// links that stand for them, and the one decision. It does not know HTTP, which
// node it runs on, or what an action does.
package access

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Role is how much a caller may do.
type Role string

// A key has one of the first three.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
	// Guest holds a link.
	Guest Role = "link"
	// Newcomer holds a pairing code.
	Newcomer Role = "pairing"
)

// Action is what a request needs. The zero Action is allowed to nobody.
type Action int

// The actions.
const (
	// Introduce tells callers who they are.
	Introduce Action = iota + 1
	// Remember makes a device.
	Remember
	// Watch shows a session's screens.
	Watch
	// Read covers lists, history and a key's own devices, links and attachments.
	Read
	// Write covers control, new sessions, files and links.
	Write
	// Proxy carries the caller's own SSH.
	Proxy
	// Manage covers a Machine's lifecycle, attachments and audit.
	Manage
	// Observe covers what tells of every Machine, such as nodes and metrics.
	Observe
	// Administer covers what reaches beyond any one Machine.
	Administer
)

// Caller is an authenticated key, device, link or pairing. The zero Caller may do nothing.
type Caller struct {
	audit.Actor
	Role  Role `json:"role"`
	Proxy bool `json:"proxy,omitempty"`
	// Machines are the names of those in scope, unless all are.
	Machines    map[uuid.UUID]string `json:"machines,omitempty"`
	AllMachines bool                 `json:"all_machines,omitempty"`
	// ExpiresAt is when its key or its ticket does, whichever is first.
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	// Link is what a guest may watch.
	Link *Shared `json:"link,omitempty"`
}

// Shared is what a link shows, and what its guests are called.
type Shared struct {
	Name        string    `json:"name"`
	Machine     uuid.UUID `json:"machine"`
	MachineName string    `json:"machine_name"`
	Session
	SessionName string `json:"session_name"`
}

// Session is a tmux session's identity.
type Session struct {
	ID     string `json:"session"`
	Server string `json:"server"`
}

// Target is what an action is on. The zero Target is no Machine in particular.
type Target struct {
	Session Session

	isMachine bool
	id        uuid.UUID
	called    string
}

// On is the Machine with this id.
func On(machine uuid.UUID) Target {
	return Target{isMachine: true, id: machine, called: machine.String()}
}

// Find is the Machine that a caller means by a name or an id. It looks only in the
// caller's scope, so that not even its time can tell of another Machine.
func (c Caller) Find(nameOrID string) Target {
	t := Target{isMachine: true, called: strings.TrimSpace(nameOrID)}
	t.id, _ = uuid.Parse(t.called)
	for id, name := range c.Machines {
		if name == t.called || t.id == uuid.Nil && strings.EqualFold(name, t.called) {
			t.id = id
		}
	}
	return t
}

// Machine is what to look the target up by: its id wherever that is known, so that no rename can lead elsewhere.
func (t Target) Machine() string {
	if t.id != uuid.Nil {
		return t.id.String()
	}
	return t.called
}

// Decide is the one answer to whether a caller may do something. It looks nothing up.
func Decide(c Caller, action Action, t Target) error {
	if _, inScope := c.Machines[t.id]; t.isMachine && !inScope && !c.AllMachines {
		return problem.NoMachine(t.called)
	}
	admin := c.Role == Admin
	operator := admin || c.Role == Operator
	key := operator || c.Role == Viewer

	var allowed bool
	needs := "a key"
	switch action {
	case Introduce:
		allowed = key || c.Role == Guest || c.Role == Newcomer
	case Remember:
		allowed, needs = key && c.Ticket == nil || c.Role == Newcomer, "the key itself, or a pairing code"
	case Watch:
		allowed = key || c.Role == Guest && c.Link != nil && c.Link.Session == t.Session
	case Read:
		allowed = key
	case Write:
		allowed, needs = operator, "an operator's key"
	case Proxy:
		allowed, needs = key && c.Proxy, "a key with the proxy grant"
	case Manage:
		allowed, needs = admin, "an admin's key"
	case Observe:
		allowed, needs = key && c.AllMachines, "a key for all Machines"
	case Administer:
		allowed, needs = admin && c.AllMachines, "an admin's key for all Machines"
	}
	if !allowed {
		return problem.New(problem.Forbidden, "That takes %s, so nothing was done. Use one, or ask an admin for it.", needs)
	}
	return nil
}

// May is [Decide] for choosing what to list or to end.
func (c Caller) May(action Action, t Target) bool { return Decide(c, action, t) == nil }

// Oversees reports whether c may see and end what a key has open on, or has shared of, a target.
func (c Caller) Oversees(key uuid.UUID, t Target) bool {
	return c.Key == key && c.May(Read, t) || c.May(Manage, t)
}

// Scope is the Machines in c's scope, or nil for all.
func (c Caller) Scope() []uuid.UUID {
	if c.AllMachines {
		return nil
	}
	return slices.AppendSeq([]uuid.UUID{}, maps.Keys(c.Machines))
}

// Overseen narrows a query to what [Caller.Oversees] may allow.
func (c Caller) Overseen() attachments.Filter {
	if c.Role == Admin {
		return attachments.Filter{Machines: c.Scope()}
	}
	return attachments.Filter{Machines: c.Scope(), Key: &c.Key}
}

// Within is c with no Machine in scope but this one, if it was. That is all its owner need know.
func (c Caller) Within(machine uuid.UUID) Caller {
	name, inScope := c.Machines[machine]
	if c.Machines = nil; inScope {
		c.Machines = map[uuid.UUID]string{machine: name}
	}
	return c
}

// Encode is for a node that vouches for c to another. It holds no secret.
func (c Caller) Encode() string {
	text, _ := json.Marshal(c) // all its fields encode
	return string(text)
}

// Decode reverses Encode. Anything else gives a caller who may do nothing.
func Decode(text string) (c Caller) {
	if json.Unmarshal([]byte(text), &c) != nil {
		return Caller{}
	}
	return c
}
