// Package history judges the record of a run under faults. It must not know how
// faults are made or how the record was gathered, and imports nothing of the product.
package history

import (
	"fmt"
	"slices"
	"time"
)

// History is all that was seen of a run. Its times are from one host's wall clock.
type History struct {
	// Routes and Leases are the database's committed changes, oldest first.
	Routes  []Route
	Leases  []Lease
	Tunnels []Tunnel
	Freezes []Freeze

	Panes       []Pane
	Attachments []Attachment
	Sends       []Send
}

// Route is a Machine's claim after a change. Owner is an incarnation, or empty once released.
type Route struct {
	At                time.Time
	Machine           string
	Epoch             int64
	Owner, Connection string
}

// Lease is an incarnation's lease after a change.
type Lease struct {
	// Asked is when the statement began, and At when it wrote the row.
	Asked, At         time.Time
	Incarnation, Node string
	Expires           time.Time
}

// Tunnel is a relay's connection that a node admitted.
type Tunnel struct {
	Node, Machine    string
	Opened, Admitted time.Time
	// Writes holds the time at which the node wrote each frame, from its verdict on.
	Writes []time.Time
}

// Freeze covers a time for which a node was stopped.
type Freeze struct {
	Node     string
	From, To time.Time
}

// Pane is a program that keeps all it reads.
type Pane struct {
	Name, Received string
	// Before and After name the processes of its tmux server and of the program.
	Before, After string
}

// Attachment is one tab's time as the writer.
type Attachment struct {
	Pane  string
	Typed []Token
	// Told is how the client heard of a break, and empty if it never did.
	Told string
}

// Send is one request to type a token.
type Send struct {
	Pane  string
	Token Token
	// Answer is [Done], [Ambiguous] or the code of a refusal.
	Answer string
}

// The answers to a send that are not refusals.
const (
	Done      = "done"
	Ambiguous = "operation_ambiguous"
)

// Token is a number that is typed only once in a run.
type Token int64

func (t Token) String() string { return fmt.Sprintf("<%d>", int64(t)) }

// Rule is a promise of the product's.
type Rule string

// The rules that [History.Check] applies.
const (
	OnlyOwnerDispatches Rule = "only the valid owner dispatches"
	OneOwner            Rule = "a claim waits for a release or an expiry"
	EpochsRise          Rule = "epochs only rise"
	ExpiryIsFinal       Rule = "an expired lease is never renewed"
	OnlyWhatWasTyped    Rule = "a pane reads only whole tokens meant for it"
	AtMostOnce          Rule = "no token is doubled"
	InOrder             Rule = "an attachment's tokens keep their order"
	LossIsTold          Rule = "tokens go missing only at the tail, with a break that was told"
	AnswersAreTrue      Rule = "a send's answer is true"
	SessionsSurvive     Rule = "no tmux session is lost"
)

// Violation is one breach of a rule.
type Violation struct {
	Rule   Rule
	Detail string
}

func (v Violation) String() string { return fmt.Sprintf("broken: %s: %s", v.Rule, v.Detail) }

type verdict []Violation

func (v *verdict) add(rule Rule, format string, args ...any) {
	*v = append(*v, Violation{rule, fmt.Sprintf(format, args...)})
}

// Check returns every violation.
func (h *History) Check() []Violation {
	return slices.Concat(h.checkLeases(), h.checkRoutes(), h.checkTunnels(), h.checkTokens(), h.checkSessions())
}

func (h *History) checkSessions() (v verdict) {
	for _, pane := range h.Panes {
		if pane.After != pane.Before {
			v.add(SessionsSurvive, "%s was %q and is %q", pane.Name, pane.Before, pane.After)
		}
	}
	return v
}
