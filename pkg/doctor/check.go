// Package doctor owns what both programs' doctors share: the report, its printing,
// and the look at a Deployment's address. It must not know the database, and changes nothing.
package doctor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

// Link is one part of the chain from a browser to tmux.
type Link string

// The links. Each doctor has its own order of them.
const (
	State    Link = "state"
	Data     Link = "data"
	Database Link = "database"
	Server   Link = "server"
	Clock    Link = "clock"
	Peers    Link = "peers"
	URL      Link = "url"
	Tunnel   Link = "tunnel"
	SSHD     Link = "sshd"
	Key      Link = "key"
	Tmux     Link = "tmux"
)

// Status is how a check came out. Only a Fault fails a report.
type Status string

// The statuses.
const (
	OK         Status = "ok"
	Warning    Status = "warning"
	Fault      Status = "fault"
	NotChecked Status = "not_checked"
)

// Check is one line of a report.
type Check struct {
	Link   Link   `json:"link"`
	Status Status `json:"status"`
	// Machines are those of which it is true, if it is about Machines.
	Machines []string `json:"machines,omitempty"`
	// Finding is what was seen, or why nothing was.
	Finding string       `json:"finding"`
	Fix     string       `json:"fix,omitempty"`
	Code    problem.Code `json:"code,omitempty"`
}

// OK says what works.
func (l Link) OK(format string, args ...any) Check { return l.found(OK, format, args...) }

// Warning says what works for now, or may be meant.
func (l Link) Warning(format string, args ...any) Check { return l.found(Warning, format, args...) }

// Fault says what is broken or unsafe.
func (l Link) Fault(format string, args ...any) Check { return l.found(Fault, format, args...) }

// NotChecked says why the link could not be seen.
func (l Link) NotChecked(format string, args ...any) Check {
	return l.found(NotChecked, format, args...)
}

func (l Link) found(status Status, format string, args ...any) Check {
	return Check{Link: l, Status: status, Finding: oneLine(fmt.Sprintf(format, args...))}
}

// Advise adds the fix.
func (c Check) Advise(format string, args ...any) Check {
	c.Fix = oneLine(fmt.Sprintf(format, args...))
	return c
}

// causeThenFix ends the cause at the first full stop or semicolon that is not within quotes.
var causeThenFix = regexp.MustCompile(`^((?:"(?:[^"\\]|\\.)*"|[^"])+?)[.;] (.+)$`)

// Failed is a fault in the product's own words, which give the cause and then the next step.
func (l Link) Failed(err error) Check {
	// Lines after the first are details of the cause, and a doctor never changes anything.
	first, details, _ := strings.Cut(strings.Replace(err.Error(), ". Nothing was changed", "", 1), "\n")
	c := l.Fault("%s", first)
	if parts := causeThenFix.FindStringSubmatch(c.Finding); parts != nil {
		c.Finding, c.Fix = parts[1], parts[2]
	}
	c.Finding, c.Fix = oneLine(sentence(c.Finding)+" "+details), sentence(c.Fix)
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		c.Code = p.Code
	}
	return c
}

// Root is a failure to connect without the layers that libraries put round it.
func Root(err error) string {
	for inner := err; inner != nil; inner = errors.Unwrap(err) {
		if joined, ok := inner.(interface{ Unwrap() []error }); ok && len(joined.Unwrap()) > 0 {
			return Root(joined.Unwrap()[len(joined.Unwrap())-1])
		}
		err = inner
	}
	switch {
	case os.IsTimeout(err):
		return "no answer in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection was closed"
	}
	return err.Error()
}

// lowerCaseWord is not a path, a flag, or a program's name.
var lowerCaseWord = regexp.MustCompile(`^[a-z]+,? `)

func sentence(text string) string {
	if text == "" {
		return ""
	}
	if word := lowerCaseWord.FindString(text); word != "" && word != "sshd " && word != "tmux " {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// oneLine also keeps what a Machine or a stranger's server has said from driving the terminal.
func oneLine(text string) string { return problem.Printable(strings.Join(strings.Fields(text), " ")) }
