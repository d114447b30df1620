package team

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tunnel"
	"github.com/owlmux/owlmux/qualification/rig"
)

// reader knows the API only from the description that a server gives out, and holds every exchange to that.
type reader struct {
	t      *testing.T
	server *rig.Server
	key    string
	routes map[string]*routers.Route
	// unused holds each operation, and each of its query parameters and fields, until the server has accepted it.
	unused map[string]bool
}

func newReader(t *testing.T, server *rig.Server) *reader {
	text := send(t, server, http.MethodGet, "/api/v1/openapi.yaml", "", "Authorization", "Bearer "+server.API.Key).body
	document := rig.Must(openapi3.NewLoader().LoadFromData([]byte(text)))(t)
	// Clients must allow for new fields, and the description must not miss any.
	for _, schema := range document.Components.Schemas {
		schema.Value.WithoutAdditionalProperties()
	}
	r := &reader{t: t, server: server, key: server.API.Key, routes: map[string]*routers.Route{}, unused: map[string]bool{}}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			id := operation.OperationID
			r.routes[id], r.unused[id] = &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation}, true
			for _, parameter := range operation.Parameters {
				if parameter.Value.In == openapi3.ParameterInQuery {
					r.unused[id+" "+parameter.Value.Name] = true
				}
			}
			if schema := jsonBody(operation); schema != nil {
				for name := range schema.Properties {
					r.unused[id+" "+name] = true
				}
			}
		}
	}
	return r
}

func jsonBody(operation *openapi3.Operation) *openapi3.Schema {
	if operation.RequestBody == nil || operation.RequestBody.Value.Content["application/json"] == nil {
		return nil
	}
	return operation.RequestBody.Value.Content["application/json"].Schema.Value
}

// exchange makes a request, and requires that the reply is as described. target is the path's parameter, and "?" and the query.
func (r *reader) exchange(id, target, body string) (input *openapi3filter.RequestValidationInput, status int, reply []byte) {
	r.t.Helper()
	route := r.routes[id]
	target, query, _ := strings.Cut(target, "?")
	path, named := route.Path, map[string]string{}
	for _, parameter := range route.PathItem.Parameters {
		path, named[parameter.Value.Name] = strings.Replace(path, "{"+parameter.Value.Name+"}", target, 1), target
	}
	request := rig.Must(http.NewRequestWithContext(r.t.Context(), route.Method, r.server.URL+"/api/v1"+path+"?"+query, strings.NewReader(body)))(r.t)
	request.Header.Set("Authorization", "Bearer "+r.key)
	request.Header.Set("Request-Id", uuid.NewString())
	if described := route.Operation.RequestBody; described != nil {
		request.Header.Set("Content-Type", slices.Collect(maps.Keys(described.Value.Content))[0])
	}
	response, err := http.DefaultClient.Do(request)
	rig.Check(r.t, err)
	defer response.Body.Close()
	reply = rig.Must(io.ReadAll(response.Body))(r.t)

	request.Body = io.NopCloser(strings.NewReader(body))
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true, SkipSettingDefaults: true}
	input = &openapi3filter.RequestValidationInput{Request: request, PathParams: named, Route: route, Options: options}
	if err := openapi3filter.ValidateResponse(r.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(reply)), Options: options,
	}); err != nil {
		r.t.Fatalf("%s answered %d %s: %v", id, response.StatusCode, reply, err)
	}
	return input, response.StatusCode, reply
}

// do requires a success of a request that is as described, and a refusal of it without any one required part.
// It returns the reply, or the first of a list, which must not be empty.
func (r *reader) do(id, target, body string) (first map[string]any) {
	r.t.Helper()
	operation := r.routes[id].Operation
	name, rawQuery, _ := strings.Cut(target, "?")
	query, fields := rig.Must(url.ParseQuery(rawQuery))(r.t), map[string]any{}
	refused := func(missing, target, body string) {
		if _, status, _ := r.exchange(id, target, body); status < http.StatusBadRequest {
			r.t.Fatalf("%s does not require %s", id, missing)
		}
	}
	for name := range query {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			r.t.Fatalf("%s is described without the parameter %s", id, name)
		}
		delete(r.unused, id+" "+name)
	}
	for _, parameter := range operation.Parameters {
		if rest := maps.Clone(query); parameter.Value.Required {
			rest.Del(parameter.Value.Name)
			refused(parameter.Value.Name, name+"?"+rest.Encode(), body)
		}
	}
	if schema := jsonBody(operation); schema != nil {
		rig.Check(r.t, json.Unmarshal([]byte(body), &fields))
		for _, required := range schema.Required {
			rest := maps.Clone(fields)
			delete(rest, required)
			refused(required, target, string(rig.Must(json.Marshal(rest))(r.t)))
		}
	}

	// A handler that reads a body where none is described refuses this one.
	input, status, reply := r.exchange(id, target, cmp.Or(body, "unread"))
	input.Options.ExcludeRequestBody = operation.RequestBody == nil
	if err := openapi3filter.ValidateRequest(r.t.Context(), input); err != nil || operation.Responses.Value(fmt.Sprint(status)) == nil {
		r.t.Fatalf("%s answered %d %s; the request: %v", id, status, reply, err)
	}
	delete(r.unused, id)
	for name := range fields {
		delete(r.unused, id+" "+name)
	}
	var list []map[string]any
	if json.Unmarshal(reply, &list) == nil {
		if len(list) == 0 {
			r.t.Fatalf("%s listed nothing to check", id)
		}
		return list[0]
	}
	_ = json.Unmarshal(reply, &first)
	return first
}

func (r *reader) as(key any) *reader {
	same := *r
	same.key = fmt.Sprint(key)
	return &same
}

func TestTheServerIsAsDescribed(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	r := newReader(t, o.b)
	idOf := func(reply map[string]any) string { return fmt.Sprint(reply["id"]) }

	r.do("getDescription", "", "")
	r.do("getDeployment", "", "")
	r.do("examineNode", "", "")
	r.do("examineMachine", "m", "")
	r.do("getLimits", "", "")
	r.do("setLimits", "", `{"per_key":9,"per_machine":9,"idle_timeout":0,"max_duration":0,"audit_retention":0}`)

	r.do("addCredential", "", `{"name":"c","default":false}`)
	r.do("editCredential", "c", `{"name":"d","default":false}`)
	r.do("rotateCredential", "d", `{"name":"e"}`)
	r.do("listCredentials", "", "")
	r.do("retireCredential", "d", "")

	r.do("addMachine", "?server=https://owl.example.com", `{"name":"n","user":"alice","tmux_socket":"/tmp/s","tmux":"/bin/tmux","credential":"e","proxy_only":false}`)
	r.do("editMachine", "n", `{"name":"o","max_attachments":3}`)
	r.do("reissueToken", "o?server=https://owl.example.com", `{"user":"bob","credential":"e","proxy_only":false}`)
	r.do("disableMachine", "o", "")
	r.do("reenrollMachine", "o?server=https://owl.example.com", `{"user":"bob","credential":"e","proxy_only":false}`)
	r.do("enableMachine", "o", "")
	r.do("listMachines", "", "")
	r.do("removeMachine", "o", "")

	r.do("newSession", "m", `{"name":"echo","cols":80,"rows":24,"dir":"/","command":["cat"]}`)
	r.do("listSessions", "m", "")
	r.do("sendKeys", "m?target=echo&take_over=true", "hello\r")
	r.do("waitForPane", "m", `{"target":"echo","pattern":"h(e)llo","since_send":true,"timeout":20}`)
	r.do("waitForPane", "m", fmt.Sprintf(`{"quiet":0.1,"timeout":20,"resume":%q}`, r.do("waitForPane", "m", `{"target":"echo","quiet":9}`)["resume"]))
	r.do("getOverview", "m", "")
	for _, format := range []string{"json", "text"} {
		r.do("capturePane", "m?target=echo&history=5&format="+format, "")
		r.do("getTranscript", "m?target=echo&format="+format, "")
	}
	r.do("getHistory", "m?rows=5&skip=0&"+url.Values{"session": {o.work.ID.String()}, "server": {o.work.Server}, "pane": {o.pane}}.Encode(), "")

	const spec = `{"name":"ann","role":"operator","proxy":true,"expires_in":600,"disabled":false,"max_attachments":5,"idle_timeout":0,"max_duration":0,`
	r.do("addKey", "", `{"name":"all","role":"viewer","all_machines":true}`)
	r.do("addKey", "", spec+`"machines":["m"]}`)
	r.do("changeKey", "ann", spec+`"all_machines":true}`)
	r.do("changeKey", "ann", `{"machines":["m"]}`)
	ann := r.as(r.do("replaceKey", "ann", "")["key"])
	r.do("listKeys", "", "")
	device := r.as(ann.do("addPairing", "", "")["code"])
	link := ann.do("addLink", "m", fmt.Sprintf(`{"session":%q,"server":%q,"name":"guest","expires_in":60}`, o.work.ID, o.work.Server))
	for _, caller := range []*reader{r, ann, device, r.as(link["token"])} {
		caller.do("getMe", "", "")
	}
	device.do("addDevice", "", `{"name":"phone"}`)
	r.do("signOut", idOf(r.do("listDevices", "", "")), "")
	r.do("revokeLink", idOf(r.do("listLinks", "", "")), "")
	o.watch(t, o.a, ann.key)
	r.do("endAttachment", idOf(r.do("listAttachments", "", "")), "")
	r.do("revokeKey", "ann", "")
	r.do("listAudit", "", "")
	r.do("listAudit", "?actor=ann&action=link.add&machine=m&since=2020-01-01T00:00:00Z&until=2999-01-01T00:00:00Z&before=9999&limit=1000", "")

	example := rig.Manual(t, "docs/api.md", "HTTP API", "sh", "https://owl.example.com", o.b.URL, "buildbox", "m")[0]
	if out := rig.Script(t, []string{"OWLMUX_API_KEY=" + r.key}, "", example).Succeeds(); !strings.Contains(out, "openapi: 3") || !strings.Contains(out, `"name":"work"`) {
		t.Errorf("the manual's example printed %.200s", out)
	}

	r.do("rebindMachine", "m", fmt.Sprintf(`{"credential":%q}`, o.a.Machine("m").Credential))
	r.do("listNodes", "", "")
	r.do("drainNode", o.a.Name, "")
	r.do("fenceNode", o.a.Name, "")

	_, status, reply := r.as("wrong").exchange("listMachines", "", "")
	rig.WantEqual(t, "a wrong key", fmt.Sprint(status, bytes.Contains(reply, []byte(problem.Unauthenticated))), "401 true")
	for id, route := range r.routes {
		isSocket := route.Operation.Responses.Value("101") != nil
		if isSocket {
			ws, _, err := websocket.Dial(t.Context(), o.b.URL+"/api/v1"+route.Path, &websocket.DialOptions{Subprotocols: []string{tunnel.Protocol}}) //nolint:bodyclose // the library closes it
			rig.Check(t, err)
			_ = ws.CloseNow()
			delete(r.unused, id)
		}
		allowed := routeTable[route.Method+" /api/v1"+route.Path]
		rig.WantEqual(t, id+" is described as needing no key", route.Operation.Security != nil, isSocket || allowed == public)
	}
	rig.WantEqual(t, "described, and never tried", sorted(slices.Collect(maps.Keys(r.unused))), "")
}
