package workspace

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/projection"
	"github.com/owlmux/owlmux/tmuxctl"
)

// maxName is for sessions and windows, in characters.
const maxName = 256

func cleanName(name string) (string, error) {
	if name = strings.TrimSpace(name); utf8.RuneCountInString(name) > maxName {
		return "", problem.New(problem.TooLarge, "A name takes up to %d characters. Choose a shorter one.", maxName)
	}
	return name, nil
}

// Done tells the client that a verb is over, after its refusal if it has one.
func (a *Attachment) Done(refusal error) {
	if refusal != nil {
		a.Refuse(refusal)
	}
	a.done.Add(1)
	a.wake()
}

// Act carries out the writer's verb; an observer's select_window only looks. It
// returns once the layout shows the result, so that the client's next frame
// means the right pane. Whatever happens, [Attachment.Done] must follow.
func (a *Attachment) Act(request projection.Request) (err error) {
	if request.Name, err = cleanName(request.Name); err != nil {
		return err
	}
	if selection, needed := a.viewer.Detour(request.Verb); needed {
		if err := a.Act(selection); err != nil {
			return err
		}
	}
	looks := request.Verb == tmuxctl.SelectWindow && request.Window != nil
	if looks {
		if err := a.viewer.Show(*request.Window); err != nil {
			return err
		}
	}
	switch err := a.write(func() error { return a.viewer.Act(a.ctx, request, a.Refuse) }); {
	case looks && errors.Is(err, errNotWriter):
		return nil
	case err != nil:
		return err
	}
	// If this fails the attachment ends, with a better reason.
	_ = a.session.Sync(a.ctx)
	return nil
}
