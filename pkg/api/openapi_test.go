package api

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"

	"github.com/owlmux/owlmux/ownership"
	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/attachments"
	"github.com/owlmux/owlmux/pkg/attention"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/doctor"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/workspace"
)

// These tests compare the description with the code. qualification/team compares it with a running server.

// The Go type of each schema that an operation names. Those within them are followed.
var (
	requestTypes = map[string]any{
		"Limits": attachments.Limits{}, "NewMachine": catalog.Spec{}, "MachineEdit": catalog.Edit{}, "Login": catalog.Login{}, "Rebinding": Rebinding{},
		"CredentialSpec": catalog.CredentialSpec{}, "Rotation": Rotation{}, "NewSession": NewSession{}, "WaitRequest": workspace.WaitRequest{},
		"KeySpec": access.KeySpec{}, "NewDevice": newDevice{}, "NewLink": NewLink{},
	}
	replyTypes = map[string]any{
		"Problem": problem.Problem{}, "Pending": Removal{}, "Deployment": Deployment{}, "Node": ownership.Node{}, "Limits": attachments.Limits{},
		"Machine": catalog.Machine{}, "Invitation": catalog.Invitation{}, "Credential": catalog.Credential{},
		"Session": tmuxhost.Session{}, "Overview": attention.Overview{}, "Capture": workspace.Capture{}, "History": workspace.History{}, "WaitResult": workspace.WaitResult{},
		"Me": Me{}, "Key": access.Key{}, "Device": access.Device{}, "DeviceLogin": access.Login{}, "Pairing": access.Pairing{}, "Link": access.Link{},
		"Attachment": attachments.Attachment{}, "AuditEntry": audit.Logged{}, "Check": doctor.Check{},
	}
)

// described returns the description, and its operations by the patterns of their routes.
func described(t *testing.T) (*openapi3.T, map[string]*openapi3.Operation) {
	document, err := openapi3.NewLoader().LoadFromData(description)
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	operations := map[string]*openapi3.Operation{}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" /api/v1"+wildcard.ReplaceAllString(path, "{target}")] = operation
		}
	}
	return document, operations
}

var wildcard = regexp.MustCompile(`\{\w+\}`)

func wantSame(t *testing.T, what string, inCode, inDescription []string) {
	t.Helper()
	for _, name := range inCode {
		if !slices.Contains(inDescription, name) {
			t.Errorf("%s: %s is not described", what, name)
		}
	}
	for _, name := range inDescription {
		if !slices.Contains(inCode, name) {
			t.Errorf("%s: %s is described, and the code does not agree", what, name)
		}
	}
}

// inSource returns what the pattern's group matches in the files, tests apart.
func inSource(t *testing.T, glob, pattern string) (found []string) {
	files, _ := filepath.Glob(glob)
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
	}
	return found
}

func TestDescriptionHasEveryRoute(t *testing.T) {
	_, operations := described(t)
	var routes, parameters []string
	for _, route := range Routes() {
		if strings.Contains(route, "/api/v1/") {
			routes = append(routes, wildcard.ReplaceAllString(route, "{target}"))
		}
	}
	wantSame(t, "routes", routes, slices.Collect(maps.Keys(operations)))

	endpoints := new(Server).endpoints()
	for pattern, operation := range operations {
		if e, ok := endpoints[pattern]; ok {
			statuses := slices.Collect(maps.Keys(operation.Responses.Map()))
			want := []string{strconv.Itoa(e.status), "default"}
			if slices.Contains(statuses, "204") && e.status == http.StatusAccepted {
				want = append(want, "204") // for a nil reply
			}
			wantSame(t, pattern, want, statuses)
		}
		for _, parameter := range operation.Parameters {
			if parameter.Value.In == openapi3.ParameterInQuery {
				parameters = append(parameters, parameter.Value.Name)
			}
		}
	}
	wantSame(t, "query parameters", append(inSource(t, "*.go", `Query\.\w+\("(\w+)"\)`), auditFilters...), parameters)
}

func TestDescriptionAndManualHaveEveryError(t *testing.T) {
	document, _ := described(t)
	codes := inSource(t, "../problem/*.go", `Code = "(\w+)"`)
	wantSame(t, "codes", codes, strings.Fields(strings.Trim(fmt.Sprint(document.Components.Schemas["Code"].Value.Enum), "[]")))
	for _, code := range codes {
		reply := httptest.NewRecorder()
		writeProblem(reply, &problem.Problem{Code: problem.Code(code)})
		status := inSource(t, "../../docs/api.md", "(?m)^\\| [^|]*`"+code+"`[^|]* \\| (\\d+|frame) \\|")
		if len(status) != 1 || status[0] != "frame" && status[0] != strconv.Itoa(reply.Code) {
			t.Errorf("%s has status %d, and docs/api.md says %q", code, reply.Code, status)
		}
	}
}

func TestDescriptionHasEveryField(t *testing.T) {
	_, operations := described(t)
	check := func(content openapi3.Content, types map[string]any, isReply bool) {
		if body := content["application/json"]; body != nil {
			schema := body.Schema
			if schema.Value.Items != nil {
				schema = schema.Value.Items
			}
			if name := filepath.Base(schema.Ref); types[name] == nil {
				t.Errorf("this test knows no Go type for %s", name)
			} else {
				compare(t, name, reflect.TypeOf(types[name]), schema.Value, isReply)
			}
		}
	}
	for _, operation := range operations {
		if operation.RequestBody != nil {
			check(operation.RequestBody.Value.Content, requestTypes, false)
		}
		for _, response := range operation.Responses.Map() {
			check(response.Value.Content, replyTypes, true)
		}
	}
}

// compare holds a schema to a type. A reply's field is required if it is always there, and nullable if it is a pointer too.
func compare(t *testing.T, what string, goType reflect.Type, schema *openapi3.Schema, isReply bool) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if got, want := strings.TrimSpace(strings.Join(schema.Type.Slice(), "|")+" "+schema.Format), schemaType(goType); got != want {
		t.Errorf("%s is described as %q, and is %q", what, got, want)
		return
	}
	switch {
	case schema.Type.Is("array"):
		compare(t, what+"[]", goType.Elem(), schema.Items.Value, isReply)
	case schema.Type.Is("object") && goType.Kind() == reflect.Struct:
		var names, required []string
		for _, f := range jsonFields(goType, false) {
			if names = append(names, f.name); !f.optional {
				required = append(required, f.name)
			}
			if property := schema.Properties[f.name]; property != nil {
				compare(t, what+"."+f.name, f.goType, property.Value, isReply)
				if isReply && !f.optional && f.goType.Kind() == reflect.Pointer && !property.Value.Nullable {
					t.Errorf("%s.%s can be null", what, f.name)
				}
			}
		}
		if wantSame(t, what, names, slices.Collect(maps.Keys(schema.Properties))); isReply {
			wantSame(t, what+", as required", required, schema.Required)
		}
	}
}

func schemaType(goType reflect.Type) string {
	if special, ok := map[reflect.Type]string{
		reflect.TypeFor[time.Time](): "string date-time", reflect.TypeFor[uuid.UUID](): "string uuid", reflect.TypeFor[json.RawMessage](): "object",
	}[goType]; ok {
		return special
	}
	if goType.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return "string"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer int64", reflect.Float64: "number",
		reflect.Slice: "array", reflect.Struct: "object",
	}[goType.Kind()]
}

type jsonField struct {
	name     string
	goType   reflect.Type
	optional bool
}

func jsonFields(goType reflect.Type, optional bool) (fields []jsonField) {
	for field := range goType.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "-" || !field.IsExported():
		case field.Anonymous && field.Type.Kind() == reflect.Pointer:
			fields = append(fields, jsonFields(field.Type.Elem(), true)...)
		case field.Anonymous:
			fields = append(fields, jsonFields(field.Type, optional)...)
		default:
			fields = append(fields, jsonField{name, field.Type, optional || strings.Contains(options, "omit")})
		}
	}
	return fields
}
