package api

import "github.com/owlmux/owlmux/pkg/workspace"

// PeopleEvent is a "people" frame.
type PeopleEvent struct {
	Type string `json:"type"`
	*workspace.People
}

// sendPeople sends nothing without news.
func sendPeople(c wire, people *workspace.People) error {
	if people == nil {
		return nil
	}
	return sendEvent(c, PeopleEvent{"people", people})
}
