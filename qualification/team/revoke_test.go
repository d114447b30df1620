package team

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestEachRevocationEndsWhatItShouldAndNoMore(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.ShortLease...)
	o.a.AddMachine("other", o.machine.Tmux)
	pool, bystander := o.DB.Pool(), o.watch(t, o.b, issue(t, o.a, "bystander", access.Operator))
	var stays attachments.Ending
	for name, c := range map[string]struct {
		// command runs through the node that does not own the Machine.
		command, sql      string
		key, device, link attachments.Ending
		keyLives          bool
	}{
		"revoke":   {command: "keys revoke KEY", key: attachments.KeyRevoked, device: attachments.KeyRevoked, link: attachments.KeyRevoked},
		"replace":  {command: "keys replace KEY", key: attachments.KeyReplaced, device: attachments.KeyReplaced, link: attachments.KeyReplaced},
		"disable":  {command: "keys disable KEY", key: attachments.KeyDisabled, device: attachments.KeyDisabled, link: attachments.KeyDisabled},
		"expire":   {command: "keys change KEY --expires-in 1s", key: attachments.KeyExpired, device: attachments.KeyExpired, link: attachments.KeyExpired},
		"demote":   {command: "keys change KEY --role viewer", key: attachments.KeyNarrowed, device: attachments.KeyNarrowed, link: attachments.LinkRevoked, keyLives: true},
		"rescope":  {command: "keys change KEY --machine other", key: attachments.KeyNarrowed, device: attachments.KeyNarrowed, link: attachments.LinkRevoked, keyLives: true},
		"harmless": {command: "keys change KEY --machine m --role admin --proxy", keyLives: true},
		"sign-out": {command: "devices sign-out DEVICE", device: attachments.DeviceSignedOut, keyLives: true},
		"unshare":  {command: "links revoke LINK", link: attachments.LinkRevoked, keyLives: true},
		"dismiss":  {command: "attachments end TAB", key: attachments.EndedByHand, keyLives: true},
		"lapse": {
			sql: `UPDATE tickets SET expires_at = now() WHERE key_id = (SELECT id FROM keys WHERE name = $1)`, device: attachments.DeviceExpired, link: attachments.LinkExpired, keyLives: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			key := issue(t, o.a, name, access.Operator)
			own := o.watch(t, o.a, key)
			first := rig.Must(holding(o.a, key).Attachments(t.Context()))(t)[0]
			device, link := remember(t, o.a, key), o.share(t, key, 0)
			tabs := []*rig.Tab{own, o.watch(t, o.b, device.secret()), o.watch(t, o.b, link.Token)}
			if c.sql != "" {
				rig.Must(pool.Exec(t.Context(), c.sql, name))(t)
			} else {
				command := strings.NewReplacer("KEY", name, "DEVICE", device.ID.String(), "LINK", link.ID.String(), "TAB", first.ID.String()).Replace(c.command)
				o.b.In(t).CLI("", strings.Fields(command)...).Succeeds()
			}

			var want []string
			for i, ending := range []attachments.Ending{c.key, c.device, c.link} {
				if ending != stays {
					wantEnding(tabs[i], ending)
					want = append(want, "revoked/"+ending.Detail)
				}
			}
			for i, lives := range []bool{c.keyLives, c.device == stays || c.device == attachments.KeyNarrowed, c.link == stays} {
				if secret := []string{key, device.secret(), link.Token}[i]; lives {
					rig.Must(holding(o.a, secret).Me(t.Context()))(t)
				} else {
					wantRefused(t, o.a, secret)
				}
			}
			for _, tab := range tabs {
				tab.Close()
			}
			var got []string
			for _, e := range endings(t, o.b, name, len(tabs)) {
				if e.Why != "closed/client" {
					got = append(got, e.Why)
				}
			}
			rig.WantEqual(t, "the audit's reasons", sorted(got), sorted(want))
		})
	}
	bystander.TakeOver(0, 0)
	bystander.Type(o.pane, "still here")
	rig.WaitReceived(t, o.received, "still here")
}

func TestARevocationNeedsNoNotification(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.ShortLease...)
	ctx, pool := t.Context(), o.DB.Pool()
	writeAs := func(t *testing.T, name string) *rig.Tab {
		tab := o.watch(t, o.a, issue(t, o.b, name, access.Operator))
		tab.TakeOver(0, 0)
		return tab
	}
	link := o.share(t, o.a.API.Key, 0).Token
	resume := o.a.Peer.Silence()
	defer resume()

	t.Run("a guest is told nothing of the nodes", func(t *testing.T) {
		guest := o.ask(t, o.b, link)
		guest.WaitEnd(problem.OwnerUnreachable)
		guest.Look(func(v *rig.View) {
			rig.WantEqual(t, v.End.Message, strings.Contains(v.End.Message, o.a.Peer.Addr), false)
		})
	})

	t.Run("even if it is undone at once", func(t *testing.T) {
		tab := writeAs(t, "flicker")
		o.a.DB.Hold()
		key := rig.Must(o.b.API.ChangeKey(ctx, "flicker", access.KeySpec{Disabled: new(true)}))(t)
		rig.Must(o.b.API.ChangeKey(ctx, "flicker", access.KeySpec{Disabled: new(false)}))(t)
		o.a.DB.Release()
		rig.WantEqual(t, "pending on", key.PendingOn, "a")
		wantEnding(tab, attachments.KeyDisabled)
	})

	t.Run("a node that can renew but not ask ends all", func(t *testing.T) {
		tab, epoch := writeAs(t, "stuck"), o.b.Machine("m").Epoch
		tx := rig.Must(pool.Begin(ctx))(t)
		defer tx.Rollback(ctx)
		rig.Must(tx.Exec(ctx, `LOCK revocations`))(t)
		wantEnding(tab, attachments.DatabaseLost)
		rig.WantEqual(t, "epoch", o.b.Machine("m").Epoch, epoch)
	})

	t.Run("a node without its database ends all, and counts all", func(t *testing.T) {
		tab := writeAs(t, "cut-off")
		resume := o.a.DB.Silence()
		tab.Type(o.pane, "12345")
		rig.WaitReceived(t, o.received, "12345")
		o.b.In(t).CLI("", "keys", "revoke", "cut-off").WaitFor(`the node "a" has yet to end`)
		tab.WaitEnd(problem.TemporarilyUnavailable)
		rig.WantEqual(t, "the sweep's reason", endings(t, o.b, "cut-off", 1)[0].Why, "revoked/key_revoked")
		resume()
		rig.Eventually(t, "the last batch is added", func() bool { return endings(t, o.b, "cut-off", 1)[0].In == 5 })
	})
}

func TestNothingSlipsPastARevocation(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	ctx, pool := t.Context(), o.DB.Pool()

	t.Run("an opening", func(t *testing.T) {
		for round := range rig.Rounds(15) {
			name := fmt.Sprint("racer", round)
			key := issue(t, o.a, name, access.Operator)
			link := o.share(t, key, 0)
			var tabs []*rig.Tab
			for i := range 6 {
				tabs = append(tabs, o.ask(t, o.Nodes[i%2], []string{key, link.Token, key}[i%3]))
			}
			rig.Must(o.b.API.RevokeLink(ctx, link.ID.String()))(t)
			rig.Must(o.b.API.RevokeKey(ctx, name))(t)
			for _, tab := range tabs {
				tab.Wait("it ends", func(v *rig.View) bool { return v.End != nil })
			}
		}
	})

	t.Run("a socket that said hello before it", func(t *testing.T) {
		tab := o.b.In(t).Dial()
		tab.Send(helloWith(issue(t, o.a, "early", access.Operator)))
		waitUsed(t, o, "early")
		rig.Must(o.a.API.RevokeKey(ctx, "early"))(t)
		tab.Send(attachTo(o))
		tab.Wait("it is refused", func(v *rig.View) bool { return v.End != nil && v.Layout == nil })
	})

	for name, path := range map[string]string{"typing": "machines/m/send?target=work", "a new key": "keys"} {
		t.Run("a slow body, for "+name, func(t *testing.T) {
			const body = `{"name":"heir","role":"admin"}`
			conn := rig.Must(net.Dial("tcp", o.b.API.URL.Host))(t)
			defer conn.Close()
			rig.Must(fmt.Fprintf(conn, "POST /api/v1/%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
				path, issue(t, o.a, name, access.Admin), len(body)))(t)
			waitUsed(t, o, name)
			rig.Must(o.a.API.RevokeKey(ctx, name))(t)
			rig.Must(io.WriteString(conn, body))(t)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			rig.Check(t, err)
			defer response.Body.Close()
			rig.WantEqual(t, "status", response.StatusCode, http.StatusServiceUnavailable)
		})
	}

	t.Run("a wait", func(t *testing.T) {
		key, result := issue(t, o.a, "waiter", access.Viewer), make(chan answer)
		go func() {
			result <- send(t, o.b, http.MethodPost, "/api/v1/machines/m/wait", `{"target":"work","pattern":"secret","timeout":3600}`, "Authorization", "Bearer "+key)
		}()
		o.a.In(t).WaitWaits(1)
		rig.Must(o.a.API.RevokeKey(ctx, "waiter"))(t)
		rig.WantEqual(t, "its answer", (<-result).Message, audit.ErrStale.Message)
	})

	var left int
	rig.Eventually(t, "nothing is left open", func() bool {
		rig.Check(t, pool.QueryRow(ctx, `SELECT (SELECT count(*) FROM attachments) + (SELECT count(*) FROM keys WHERE hash IS NOT NULL)`).Scan(&left))
		return left == 0
	})
	rig.WantEqual(t, "typed", o.received(), "")
}

func waitUsed(t *testing.T, o *office, name string) {
	rig.Eventually(t, name+" has been identified", func() bool {
		for _, key := range rig.Must(o.a.API.Keys(t.Context()))(t) {
			if key.Name == name {
				return key.LastUsedAt != nil
			}
		}
		return false
	})
}
