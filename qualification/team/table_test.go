package team

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
	"github.com/owlmux/owlmux/tmuxctl"
)

// Who is let through, written out apart from the server's own rules. A name
// that ends in "@m" has only the Machine m in its scope.
const (
	administrators = "root admin"
	admins         = administrators + " admin@m"
	operators      = admins + " operator operator@m device@m"
	keyHolders     = operators + " viewer viewer@m proxier proxier@m"
	unscoped       = administrators + " operator viewer proxier"
	watchers       = keyHolders + " link@m"
	callers        = watchers + " pairing@"
	strangers      = "nobody wrong disabled expired revoked cookie-alone proof-alone"

	public = "public"
	// relays sign in their own way, and a key is of no use there.
	relays = "relays"
)

var routeTable = map[string]string{
	"/": public, "GET /health": public, "GET /ready": public, "GET /install.sh": public, "GET /relays/{file}": public,
	"GET /api/v1/relay/tunnel": relays, "GET /api/v1/relay/enroll": relays,

	"/api/":                    callers,
	"GET /api/v1/me":           callers,
	"GET /api/v1/openapi.yaml": callers,
	"GET /api/v1/deployment":   keyHolders,
	"GET /api/v1/attach":       watchers,
	"GET /api/v1/proxy":        "root proxier proxier@m",

	"GET /metrics":                      unscoped,
	"GET /api/v1/doctor":                administrators,
	"GET /api/v1/nodes":                 unscoped,
	"POST /api/v1/nodes/{target}/drain": administrators,
	"POST /api/v1/nodes/{target}/fence": administrators,

	"GET /api/v1/machines":                    keyHolders,
	"POST /api/v1/machines":                   administrators,
	"POST /api/v1/machines/{target}/reenroll": admins,
	"DELETE /api/v1/machines/{target}":        admins,
	"POST /api/v1/machines/{target}/disable":  admins,
	"POST /api/v1/machines/{target}/enable":   admins,
	"POST /api/v1/machines/{target}/token":    admins,
	"POST /api/v1/machines/{target}/rebind":   administrators,
	"PATCH /api/v1/machines/{target}":         administrators,

	"GET /api/v1/credentials":                  administrators,
	"POST /api/v1/credentials":                 administrators,
	"PATCH /api/v1/credentials/{target}":       administrators,
	"POST /api/v1/credentials/{target}/rotate": administrators,
	"DELETE /api/v1/credentials/{target}":      administrators,

	"GET /api/v1/machines/{target}/doctor":     keyHolders,
	"GET /api/v1/machines/{target}/overview":   keyHolders,
	"GET /api/v1/machines/{target}/sessions":   keyHolders,
	"GET /api/v1/machines/{target}/capture":    keyHolders,
	"GET /api/v1/machines/{target}/transcript": keyHolders,
	"GET /api/v1/machines/{target}/history":    keyHolders,
	"POST /api/v1/machines/{target}/wait":      keyHolders,
	"POST /api/v1/machines/{target}/sessions":  operators,
	"POST /api/v1/machines/{target}/send":      operators,
	"POST /api/v1/machines/{target}/links":     operators,

	"GET /api/v1/keys":                   administrators,
	"POST /api/v1/keys":                  administrators,
	"PATCH /api/v1/keys/{target}":        administrators,
	"POST /api/v1/keys/{target}/replace": administrators,
	"DELETE /api/v1/keys/{target}":       administrators,
	"GET /api/v1/limits":                 unscoped,
	"PATCH /api/v1/limits":               administrators,
	"GET /api/v1/audit":                  admins,

	"POST /api/v1/devices":                strings.Replace(keyHolders, "device@m", "pairing@", 1),
	"GET /api/v1/devices":                 keyHolders,
	"POST /api/v1/pairings":               keyHolders,
	"DELETE /api/v1/devices/{target}":     keyHolders,
	"GET /api/v1/links":                   keyHolders,
	"DELETE /api/v1/links/{target}":       keyHolders,
	"GET /api/v1/attachments":             keyHolders,
	"DELETE /api/v1/attachments/{target}": keyHolders,
}

var frameTable = map[string]string{
	"ping": watchers, "credit": watchers, "refresh": watchers, "release": watchers, "select_window": watchers,
	"hide": watchers, "show": watchers,

	"take": operators, "resize": operators, "seen": operators, "select_pane": operators, "verb": operators,
	"key": operators, "keys": operators, "paste": operators,
	"upload": operators, "download": operators, "chunk": operators, "ask": operators, "cancel": operators,
}

func TestEveryRouteAndFrameHasARule(t *testing.T) {
	rig.WantEqual(t, "routes", strings.Join(api.Routes(), "\n"), strings.Join(slices.Sorted(maps.Keys(routeTable)), "\n"))
	rig.WantEqual(t, "frames", fmt.Sprint(api.FrameTypes()), fmt.Sprint(slices.Sorted(maps.Keys(frameTable))))
}

// table is an office with one of every kind of caller, and a Machine "other" that no scope holds.
type table struct {
	*office
	secrets map[string]string
	headers map[string][]string
	otherID string
}

func newTable(t *testing.T) *table {
	tb := &table{office: newOffice(t), secrets: map[string]string{}, headers: map[string][]string{}}
	tb.otherID = tb.a.AddMachine("other", tb.machine.Tmux).Invitation.ID.String()
	for name, role := range map[string]access.Role{"admin": access.Admin, "operator": access.Operator, "viewer": access.Viewer, "proxier": access.Viewer} {
		for suffix, scope := range map[string][]string{"": nil, "@m": {"m"}} {
			spec := access.KeySpec{Name: new(name + suffix), Role: &role, Machines: scope, Proxy: new(name == "proxier")}
			tb.secrets[name+suffix] = rig.Must(tb.a.API.AddKey(t.Context(), spec))(t).Secret
		}
	}
	for _, name := range []string{"disabled", "expired", "revoked"} {
		tb.secrets[name] = issue(t, tb.a, name, access.Admin)
	}
	rig.Must(tb.a.API.ChangeKey(t.Context(), "disabled", access.KeySpec{Disabled: new(true)}))(t)
	rig.Must(tb.DB.Pool().Exec(t.Context(), `UPDATE keys SET expires_at = now() WHERE name = 'expired'`))(t)
	rig.Must(tb.a.API.RevokeKey(t.Context(), "revoked"))(t)

	device := remember(t, tb.a, tb.secrets["operator@m"])
	maps.Copy(tb.secrets, map[string]string{
		"root": tb.a.API.Key, "wrong": "owlk_" + strings.Repeat("a", 52), "nobody": "",
		"link@m": tb.share(t, tb.a.API.Key, 0).Token, "pairing@": rig.Must(tb.a.API.AddPairing(t.Context()))(t).Code,
		"device@m": device.secret(), "cookie-alone": device.cookie.Value, "proof-alone": device.Proof,
	})
	for name, secret := range tb.secrets {
		tb.headers[name] = []string{"Authorization", "Bearer " + secret}
	}
	whole := device.headers()
	maps.Copy(tb.headers, map[string][]string{"nobody": nil, "device@m": whole, "proof-alone": whole[:2], "cookie-alone": whole[2:]})
	return tb
}

func isStranger(caller string) bool { return slices.Contains(strings.Fields(strangers), caller) }

// verdict is the refusal that a caller must get, or "" for none. machine is empty for a route that names none.
func verdict(allowed, caller, machine string) problem.Code {
	_, scope, scoped := strings.Cut(caller, "@")
	switch {
	case isStranger(caller):
		return problem.Unauthenticated
	case scoped && machine != "" && machine != scope:
		return problem.NotFound
	case !slices.Contains(strings.Fields(allowed), caller):
		return problem.Forbidden
	}
	return ""
}

// refusalIn keeps only what the decision can say, of a request about a Machine so called.
func refusalIn(p *problem.Problem, machine string) problem.Code {
	switch {
	case p == nil:
		return ""
	case p.Code == problem.Unauthenticated, p.Code == problem.RateLimited:
		return problem.Unauthenticated
	case p.Code == problem.Forbidden, p.Message == problem.NoMachine(machine).Error():
		return p.Code
	}
	return ""
}

func TestEveryCallerAgainstEveryRouteAndFrame(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	changes := func() (actions []string) {
		for _, entry := range rig.Must(tb.a.API.Audit(t.Context(), audit.Filter{Limit: audit.MaxPage}))(t) {
			if entry.Action != "attachment.end" && entry.Action != "pane.read" {
				actions = append(actions, entry.Action)
			}
		}
		return actions
	}
	before, cases := changes(), 0
	// An address that keeps failing is answered slowly, so the strangers all try at once.
	var refused sync.WaitGroup
	for pattern, allowed := range routeTable {
		machines := []string{""}
		if strings.Contains(pattern, "/machines/") || isStream(pattern) {
			machines = []string{"m", "other", tb.otherID}
		}
		for _, caller := range strings.Fields(callers + " " + strangers) {
			for _, machine := range machines {
				// The owner and another node take turns.
				cases++
				node := tb.Nodes[cases%2]
				if try := func() { tb.tryRoute(t, node, pattern, allowed, caller, machine) }; isStranger(caller) {
					refused.Go(try)
				} else {
					try()
				}
			}
		}
	}
	refused.Wait()
	rig.WantEqual(t, "changes", fmt.Sprint(changes()), fmt.Sprint(before))

	for _, caller := range strings.Fields(watchers) {
		for _, node := range tb.Nodes {
			tab := tb.watch(t, node, tb.secrets[caller])
			for frame, allowed := range frameTable {
				cases++
				rig.WantEqual(t, caller+" sends "+frame, tb.tryFrame(t, tab, frame), verdict(allowed, caller, "m"))
			}
			tab.Close()
		}
	}
	rig.WantEqual(t, "typed by those without control", tb.received(), "")
	t.Logf("%d routes, %d frames, %d callers: %d cases", len(routeTable), len(frameTable), len(tb.secrets), cases)
}

func isStream(pattern string) bool {
	return strings.HasSuffix(pattern, "/attach") || strings.HasSuffix(pattern, "/proxy")
}

func (tb *table) tryRoute(t *testing.T, node *rig.Server, pattern, allowed, caller, machine string) {
	method, path, hasMethod := strings.Cut(pattern, " ")
	if !hasMethod {
		method, path = http.MethodGet, pattern
	}
	what, want, headers := fmt.Sprintf("%s asks %s of %q", caller, pattern, machine), verdict(allowed, caller, machine), tb.headers[caller]
	path = strings.Replace(path, "{target}", cmp.Or(machine, "a"), 1)
	if before, isRelay := strings.CutSuffix(path, "{file}"); isRelay {
		method, path = http.MethodHead, before+"owlmux-relay-linux-"+runtime.GOARCH+".gz"
	}
	switch {
	case allowed == public:
		rig.WantEqual(t, what, send(t, node, method, path, "", headers...).status, http.StatusOK)
	case allowed == relays:
		rig.WantEqual(t, what, send(t, node, method, path, "", headers...).Code, problem.Invalid)
	case isStream(pattern):
		rig.WantEqual(t, what, refusalIn(tb.tryStream(t, node, path, tb.secrets[caller], machine), machine), want)
	case want == "" && method != http.MethodGet:
		// A bad id stops a change just after the decision, so that the table does not take itself apart.
		got := send(t, node, method, path, "", append([]string{"Request-Id", "bad"}, headers...)...)
		rig.WantEqual(t, what+": "+got.body, strings.HasPrefix(got.Message, "Request-Id must"), true)
	default:
		if machine != "" {
			path += "?target=work"
		}
		got := send(t, node, method, path, `{"name":"x","role":"admin","session":"work","user":"x"}`, headers...)
		rig.WantEqual(t, what+": "+got.body, refusalIn(&got.Problem, machine), want)
		rig.WantEqual(t, what+" fails in the server", got.Code == problem.Internal, false)
	}
}

// tryStream returns why it was refused, if it was.
func (tb *table) tryStream(t *testing.T, node *rig.Server, path, secret, machine string) (refusal *problem.Problem) {
	if strings.HasSuffix(path, "/proxy") {
		if err := holding(node, secret).Proxy(t.Context(), machine, strings.NewReader("SSH-1.0-old\n"), new(strings.Builder)); err != nil {
			return problem.From(err)
		}
		return nil
	}
	tab := node.Dial()
	defer tab.Close()
	tab.Ask(secret, machine, tb.work)
	tab.Wait("it opens or ends", func(v *rig.View) bool { refusal = v.End; return v.End != nil || v.Layout != nil })
	return refusal
}

func (tb *table) tryFrame(t *testing.T, tab *rig.Tab, frame string) (refusal problem.Code) {
	var pane tmuxctl.PaneID
	var window tmuxctl.WindowID
	var done int
	tab.Look(func(v *rig.View) { pane, window, done, v.Refusals = v.Layout.Panes[0].ID, v.Layout.Window, v.Done, nil })
	binary := func(kind byte, payload string) {
		tab.Raw(websocket.MessageBinary, api.TransferFrame(kind, uint32(pane), []byte(payload)))
	}
	switch frame {
	case "upload":
		return refusalIn(tab.BeginUpload(tb.pane, true, transfer.File{Name: "x"}).End().Problem, "m")
	case "download":
		return refusalIn(tab.BeginDownload(tb.pane, "x").End().Problem, "m")
	case "keys", "paste", "chunk", "ask":
		binary(map[string]byte{"keys": api.FrameKeys, "paste": api.FramePaste, "chunk": api.FrameChunk, "ask": api.FrameAsk}[frame], "text")
	case "credit", "cancel":
		binary(map[string]byte{"credit": api.FrameCredit, "cancel": api.FrameCancel}[frame], "")
	default:
		tab.Send(api.Request{Type: frame, Pane: &pane, Window: &window, Verb: "next_pane", Cols: 80, Rows: 24, Code: 13, Modifiers: 2, Plain: "\r"})
		if frame == "verb" || strings.HasPrefix(frame, "select") {
			done++
		}
	}
	// "done" follows every refusal before it.
	tab.Send(api.Request{Type: "release"})
	tab.Send(api.Request{Type: "select_window", Window: &window})
	tab.Wait(frame+" is dealt with", func(v *rig.View) bool {
		if slices.Contains(v.Refusals, problem.Forbidden) {
			refusal = problem.Forbidden
		}
		return v.Done > done
	})
	return refusal
}
