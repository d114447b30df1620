package workspace

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"time"

	"github.com/owlmux/owlmux/pkg/lookout"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/tmuxctl"
)

const (
	maxPattern = 1024
	// MaxWait is the longest timeout, and the longest quiet.
	MaxWait = 30 * 24 * time.Hour
)

// Seconds is a duration as the API has it.
type Seconds float64

func (s Seconds) duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// WaitRequest asks to wait for a pattern, or else for quiet.
type WaitRequest struct {
	Target  string  `json:"target,omitempty"`
	Pattern string  `json:"pattern,omitempty"`
	Quiet   Seconds `json:"quiet,omitempty"`
	// SinceSend ignores what the pane held before the last one-shot send to it.
	SinceSend bool `json:"since_send,omitempty"`
	// Timeout is 0 for one look.
	Timeout Seconds `json:"timeout,omitempty"`
	// Resume goes on from an earlier result, in place of Target and SinceSend.
	Resume string `json:"resume,omitempty"`
}

// Outcome is how a wait ended.
type Outcome string

// The outcomes. Pending asks the client to resume, since one request is kept short.
const (
	Matched  Outcome = "matched"
	Quiet    Outcome = "quiet"
	TimedOut Outcome = "timeout"
	Exited   Outcome = "exited"
	Gone     Outcome = "gone"
	Pending  Outcome = "pending"
)

// WaitResult has no pane if the target was never found.
type WaitResult struct {
	Outcome Outcome         `json:"outcome"`
	Pane    *tmuxctl.PaneID `json:"pane,omitempty"`
	*lookout.Match
	ExitStatus *int   `json:"exit_status,omitempty"`
	Resume     string `json:"resume,omitempty"`
}

// compile checks the request. For a wait for quiet, there is no pattern.
func (r WaitRequest) compile() (*regexp.Regexp, error) {
	longest := Seconds(MaxWait.Seconds())
	switch {
	case r.Quiet < 0 || r.Quiet > longest || r.Timeout < 0 || r.Timeout > longest:
		return nil, problem.New(problem.Invalid, "A timeout, or a time of quiet, goes from 0 to %d days. Give another.", MaxWait/(24*time.Hour))
	case (r.Pattern == "") == (r.Quiet == 0):
		return nil, problem.New(problem.Invalid, "Give either a pattern or a time of quiet to wait for.")
	case len(r.Pattern) > maxPattern:
		return nil, problem.New(problem.TooLarge, "A pattern takes up to %d bytes. Wait for a part of it.", maxPattern)
	case r.Pattern == "":
		return nil, nil
	}
	// The first is for a message without our flag in it.
	pattern, err := regexp.Compile(r.Pattern)
	if err == nil {
		pattern, err = regexp.Compile("(?m)" + r.Pattern)
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "The pattern is not in RE2's syntax (%.300v). Put a backslash before any sign that stands for itself.", err)
	}
	if pattern.MatchString("") {
		return nil, problem.New(problem.Invalid, "The pattern matches even an empty pane, so it would not wait. Make it need a character.")
	}
	return pattern, nil
}

// progress is all that a wait has learnt. The client holds it between requests, so any owner can go on.
type progress struct {
	paneKey
	Place  lookout.Place
	Digest uint32
	Quiet  time.Duration
}

func (p progress) encode() string {
	text, _ := json.Marshal(p) // it holds nothing that cannot be encoded
	return base64.RawURLEncoding.EncodeToString(text)
}

func decodeProgress(resume string) (p progress, err error) {
	text, err := base64.RawURLEncoding.DecodeString(resume)
	if err != nil || json.Unmarshal(text, &p) != nil || p.Server == "" {
		return p, problem.New(problem.Invalid, "resume is malformed. Pass it on exactly as an earlier wait returned it.")
	}
	return p, nil
}
