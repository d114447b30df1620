package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/owlmux/owlmux/pkg/problem"
)

const namesShown = 5

// Report is checks. [Report.Along] puts them in order.
type Report []Check

// FirstFault returns the first fault at any of these links, or with none named at any link. It is nil if there is none.
func (r Report) FirstFault(links ...Link) *Check {
	for i, c := range r {
		if c.Status == Fault && (len(links) == 0 || slices.Contains(links, c.Link)) {
			return &r[i]
		}
	}
	return nil
}

// Along orders the report by a chain, joins what is the same for several
// Machines, and gives a line to each link that a fault has kept out of sight.
func (r Report) Along(chain ...Link) (ordered Report) {
	type words struct {
		Status
		finding, fix string
	}
	for i, link := range chain {
		lines := map[words]int{}
		for _, c := range r {
			if c.Link != link {
				continue
			}
			said := words{c.Status, c.Finding, c.Fix}
			if line, repeated := lines[said]; repeated {
				ordered[line].Machines = append(ordered[line].Machines, c.Machines...)
				continue
			}
			c.Machines = slices.Clone(c.Machines)
			lines[said], ordered = len(ordered), append(ordered, c)
		}
		if len(lines) == 0 {
			ordered = append(ordered, link.NotChecked("%s", r.obstacle(chain, i)))
		}
	}
	return ordered
}

// obstacle says why nothing is known of the link at i. It looks back, since not every fault hides what follows.
func (r Report) obstacle(chain []Link, i int) string {
	for _, link := range slices.Backward(chain[:i]) {
		if r.FirstFault(link) != nil {
			return First(link)
		}
		for _, c := range r {
			if c.Link == link && c.Status == NotChecked {
				return c.Finding
			} else if c.Link == link && len(c.Machines) > 0 {
				return "No Machine could be examined."
			}
		}
	}
	for _, link := range chain[i:] {
		if r.FirstFault(link) != nil {
			return First(link)
		}
	}
	return "It is out of sight from here."
}

// First is the reason for not checking what a fault at link hides.
func First(link Link) string { return fmt.Sprintf("Fix %q first.", link) }

var labels = map[Status]string{OK: "ok", Warning: "warning", Fault: "FAULT", NotChecked: "not checked"}

// Print writes the report, and returns an error if that has a fault.
func (r Report) Print(w io.Writer, asJSON bool) (err error) {
	first := r.FirstFault()
	if asJSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(struct {
			OK     bool   `json:"ok"`
			Checks Report `json:"checks"`
		}{first == nil, r})
	} else {
		_, err = io.WriteString(w, r.String())
	}
	if first != nil {
		return fmt.Errorf("the first fault is at %q; fix that, then run doctor again", first.Link)
	}
	return err
}

func (r Report) String() string {
	var text strings.Builder
	line := func(link Link, label, words string) {
		fmt.Fprintf(&text, "%-9s %-12s %s\n", link, label, problem.Printable(words))
	}
	for _, c := range r {
		words := c.Finding
		if len(c.Machines) > 0 {
			words = listed(c.Machines) + ": " + words
		}
		if line(c.Link, labels[c.Status], words); c.Fix != "" {
			line("", "fix:", c.Fix)
		}
	}
	return text.String()
}

func listed(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown-1], ", "), len(names)-namesShown+1)
}
