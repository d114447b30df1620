package team

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/qualification/rig"
)

func printed[T any](t testing.TB, s *rig.Server, args ...string) (value T) {
	t.Helper()
	rig.Check(t, json.Unmarshal([]byte(s.In(t).CLI("", args...).Succeeds()), &value))
	return value
}

func TestKeysDevicesAndLinksOnOneNode(t *testing.T) {
	t.Parallel()
	s, tmux, ctx := rig.NewServer(t), rig.NewTmux(t), t.Context()
	tmux.NewShell("work")
	s.NewMachine("a, b", tmux)
	const odd = `<b>Zoë's "CI"/1; --`
	key := printed[access.Key](t, s, "keys", "add", " "+odd+" ", "--role", "Operator", "--machine", "A, B", "--expires-in", "30d")
	secrets := []string{s.API.Key, key.Secret}

	t.Run("a key works as it is pasted", func(t *testing.T) {
		me := rig.Must(holding(s, ` "`+strings.ToUpper(key.Secret)+`"`).Me(ctx))(t)
		rig.WantEqual(t, "who", fmt.Sprintln(me.Name, me.Role, me.Machines[0].Name, me.ExpiresAt.Equal(*key.ExpiresAt)), odd+" operator a, b true\n")
		listed := printed[[]access.Key](t, s, "keys", "list", "--json")
		rig.WantEqual(t, "listed, without its secret", fmt.Sprint(len(listed), listed[0].Secret, listed[0].LastUsedAt != nil), "1true")
	})

	t.Run("bad input changes nothing", func(t *testing.T) {
		for phrase, args := range map[string][]string{
			"exists already":       {"add", strings.ToUpper(odd[:4]) + odd[4:], "--role", "admin"},
			"for something else":   {"add", "API-key", "--role", "admin"},
			"Choose viewer":        {"add", "x", "--role", "root"},
			"no control":           {"add", "x\ny", "--role", "admin"},
			`no Machine "typo"`:    {"add", "x", "--role", "admin", "--machine", "a, b", "--machine", "typo"},
			`no Machine ""`:        {"add", "x", "--role", "admin", "--machine", ""},
			"whole number":         {"add", "x", "--role", "admin", "--expires-in", "30"},
			"0 to 10000":           {"change", odd, "--max-attachments", "10001"},
			"or ask for all":       {"change", odd, "--all-machines", "--machine", "a, b"},
			"restart every node":   {"revoke", "api-key"},
			`There is no key "no"`: {"disable", "no"},
		} {
			s.In(t).CLI("", append([]string{"keys"}, args...)...).Fails(phrase)
		}
		got := send(t, s, http.MethodPost, "/api/v1/keys", `{"name":"x","role":"admin","machines":[]}`, "Authorization", "Bearer "+s.API.Key)
		rig.WantEqual(t, "an empty scope", got.Code, problem.Invalid)
		rig.WantEqual(t, "entries", len(rig.Must(s.API.Audit(ctx, audit.Filter{Action: "key"}))(t)), 1)
	})

	t.Run("a device's cookie", func(t *testing.T) {
		b := remember(t, s, key.Secret)
		secrets = append(secrets, b.cookie.Value, b.Proof)
		rig.WantEqual(t, "its attributes", b.cookie.HttpOnly && b.cookie.SameSite == http.SameSiteStrictMode && !b.cookie.Secure && b.cookie.MaxAge > 29*86400, true)
		overTLS := send(t, s, http.MethodPost, "/api/v1/devices", "", "Authorization", "Bearer "+key.Secret, "Origin", "https://owl.test")
		rig.WantEqual(t, "secure", overTLS.cookies[0].Secure, true)
		out := send(t, s, http.MethodDelete, "/api/v1/devices/"+b.ID.String(), "", b.headers()...)
		rig.WantEqual(t, "cleared", out.status == http.StatusNoContent && out.cookies[0].MaxAge < 0, true)
		wantRefused(t, s, b.secret())
	})

	t.Run("a pairing works once, and a device's lasts no longer than the device", func(t *testing.T) {
		desk := remember(t, s, s.API.Key)
		phone := remember(t, s, rig.Must(holding(s, desk.secret()).AddPairing(ctx))(t).Code)
		rig.WantEqual(t, "expiry", phone.ExpiresAt.Equal(desk.ExpiresAt), true)
		spare := rig.Must(holding(s, desk.secret()).AddPairing(ctx))(t).Code
		rig.Must(s.API.SignOut(ctx, desk.ID.String()))(t)
		wantRefused(t, s, spare)
		rig.Must(holding(s, phone.secret()).Me(ctx))(t)

		code := printed[access.Pairing](t, s, "devices", "invite").Code
		secrets = append(secrets, code)
		var admitted atomic.Int32
		var scanning sync.WaitGroup
		for range 10 {
			scanning.Go(func() {
				if send(t, s, http.MethodPost, "/api/v1/devices", "", "Authorization", "Bearer "+code).status == http.StatusCreated {
					admitted.Add(1)
				}
			})
		}
		scanning.Wait()
		rig.WantEqual(t, "devices from one code", admitted.Load(), 1)
	})

	link := printed[struct{ Token, URL string }](t, s, "links", "add", "a, b", "work", "--name", "review")
	rig.WantEqual(t, "a link's address", link.URL, s.URL+"/#watch="+link.Token)
	s.CLI("", "links", "add", "a, b", "work", "--expires-in", "31d").Fails("30 days")
	device, theirs := remember(t, s, s.API.Key), rig.Must(holding(s, key.Secret).AddLink(ctx, "a, b", api.NewLink{Session: "work"}))(t)

	stored := rig.Dump(t, s.Data) + s.Output()
	for _, secret := range append(secrets, link.Token) {
		rig.WantEqual(t, "stored or logged: "+secret[:5], strings.Contains(stored, secret[len(secret)-20:]), false)
	}

	// A restart ends nothing. Another Deployment key ends what came from the old one, and nothing else.
	s.Interrupt()
	s.Start()
	rig.Must(holding(s, device.secret()).Me(ctx))(t)
	s.Interrupt()
	rig.Check(t, os.Remove(filepath.Join(s.Data, "api-key")))
	s.Start()
	for _, secret := range []string{secrets[0], device.secret(), link.Token} {
		wantRefused(t, s, secret)
	}
	rig.Must(holding(s, theirs.Token).Me(ctx))(t)
	rig.WantEqual(t, "the entry", rig.Must(s.API.Audit(ctx, audit.Filter{Actor: "system"}))(t)[0].Action, "key.replace")
}
