package team

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/workspace"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestScopesAndOwnership(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ctx := t.Context()
	near := o.a.AddMachine("near", o.machine.Tmux).Invitation.ID
	ann, bob := issue(t, o.a, "ann", access.Operator, "M"), issue(t, o.a, "bob", access.Operator)
	outsider := issue(t, o.a, "outsider", access.Admin, "near")
	tab, link, device := o.watch(t, o.b, ann), o.share(t, ann, 0), remember(t, o.b, ann)
	rig.Check(t, holding(o.b, ann).Send(ctx, "m", "work", []byte("x"), false))
	open := rig.Must(o.a.API.Attachments(ctx))(t)[0]

	t.Run("no listing tells of a Machine outside the scope", func(t *testing.T) {
		for pattern := range routeTable {
			path, isGet := strings.CutPrefix(pattern, "GET ")
			if !isGet || strings.Contains(path, "{") {
				continue
			}
			got := send(t, o.b, http.MethodGet, path, "", "Authorization", "Bearer "+outsider).body
			for _, telling := range []string{`"m"`, `"ann"`, o.machine.Invitation.ID.String()} {
				rig.WantEqual(t, path+" holds "+telling+": "+got, strings.Contains(got, telling), false)
			}
		}
		rig.WantEqual(t, "the audit, by name", send(t, o.b, http.MethodGet, "/api/v1/audit?machine=m", "", "Authorization", "Bearer "+outsider).body, "[]\n")
		rig.WantEqual(t, "its own Machine", rig.Must(holding(o.b, outsider).Machines(ctx))(t)[0].ID, near)
	})

	t.Run("outside the scope reads as missing", func(t *testing.T) {
		for _, name := range []string{"missing", "%20missing%20", "00000000-0000-0000-0000-000000000000"} {
			path := "/api/v1/machines/" + name + "/sessions"
			rig.WantEqual(t, name, send(t, o.b, http.MethodGet, path, "", "Authorization", "Bearer "+outsider).body,
				send(t, o.b, http.MethodGet, path, "", "Authorization", "Bearer "+bob).body)
		}
	})

	t.Run("nobody else sees or ends what a key has", func(t *testing.T) {
		for _, other := range []api.Client{holding(o.b, bob), holding(o.b, outsider)} {
			seen := len(rig.Must(other.Links(ctx))(t)) + len(rig.Must(other.Devices(ctx))(t)) + len(rig.Must(other.Attachments(ctx))(t))
			rig.WantEqual(t, "things listed", seen, 0)
			for id, end := range map[fmt.Stringer]func(string) (api.Removal, error){
				link.ID:   func(id string) (api.Removal, error) { return other.RevokeLink(ctx, id) },
				device.ID: func(id string) (api.Removal, error) { return other.SignOut(ctx, id) },
				open.ID:   func(id string) (api.Removal, error) { return other.Dismiss(ctx, id) },
			} {
				_, err := end(id.String())
				rig.WantProblem(t, err, problem.NotFound)
			}
		}
		own := holding(o.b, ann)
		rig.WantEqual(t, "its own", len(rig.Must(own.Links(ctx))(t))+len(rig.Must(own.Devices(ctx))(t))+len(rig.Must(own.Attachments(ctx))(t)), 3)
	})

	t.Run("a link shows one session, of one run of tmux", func(t *testing.T) {
		o.machine.Tmux.In(t).NewShell("private")
		later := o.work
		later.Server += "1"
		for _, session := range []api.Request{{Session: new(o.a.Session("m", "private").ID), Server: o.work.Server}, {Session: &later.ID, Server: later.Server}, {}} {
			guest := o.b.In(t).Dial()
			guest.Send(helloWith(link.Token))
			session.Type, session.Machine = "attach", "m"
			guest.Send(session)
			guest.WaitEnd(problem.Forbidden)
		}
		rig.WantEqual(t, "what a guest is told", strings.Contains(send(t, o.b, http.MethodGet, "/api/v1/me", "", "Authorization", "Bearer "+link.Token).body, "ann"), false)
	})

	t.Run("another key's page id takes no control", func(t *testing.T) {
		onPage := func(secret string) *rig.Tab {
			tab := o.a.In(t).Dial()
			tab.Send(helloWith(secret))
			tab.Send(api.Request{Type: "attach", Machine: "m", Session: &o.work.ID, Server: o.work.Server, Page: "same"})
			tab.WaitLive()
			return tab
		}
		onPage(ann).TakeOver(0, 0)
		onPage(ann).WaitControl(workspace.Free)
		onPage(bob).WaitControl(workspace.Held)
	})

	t.Run("removing a key's only Machine leaves it none", func(t *testing.T) {
		rig.Must(holding(o.b, outsider).RemoveMachine(ctx, "near"))(t)
		o.a.In(t).AddMachine("near", o.machine.Tmux)
		rig.WantEqual(t, "Machines", len(rig.Must(holding(o.b, outsider).Machines(ctx))(t)), 0)
		rig.WantEqual(t, "the audit", send(t, o.b, http.MethodGet, "/api/v1/audit", "", "Authorization", "Bearer "+outsider).body, "[]\n")
	})
	tab.TakeOver(0, 0)
}
