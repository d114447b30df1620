package access

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/owlmux/owlmux/pkg/problem"
)

var someMachines = map[uuid.UUID]string{{1}: "desk", {2}: "Build", {3}: "ünï"}

// What the owner is told decides as the ingress did, a name decides as its id, and what is out of scope is missing.
func decisionsAgree(t *rapid.T) {
	c := Caller{
		Role:  rapid.SampledFrom([]Role{Viewer, Operator, Admin, Guest, Newcomer, ""}).Draw(t, "role"),
		Proxy: rapid.Bool().Draw(t, "proxy"), AllMachines: rapid.Bool().Draw(t, "all"), Machines: map[uuid.UUID]string{},
	}
	for n := range byte(len(someMachines)) {
		if id := (uuid.UUID{n + 1}); !c.AllMachines && rapid.Bool().Draw(t, "in scope") {
			c.Machines[id] = someMachines[id]
		}
	}
	action := Action(rapid.IntRange(0, int(Administer)+1).Draw(t, "action"))
	id := uuid.UUID{rapid.ByteRange(1, 3).Draw(t, "machine")}
	name := " " + strings.ToUpper(someMachines[id])

	byID, byName := Decide(c, action, On(id)), Decide(c, action, c.Find(name))
	if atOwner := Decode(c.Within(id).Encode()).May(action, On(id)); atOwner != (byID == nil) || (byName == nil) != (byID == nil) {
		t.Fatalf("by id %v, by name %v, at the owner %v", byID, byName, atOwner)
	}
	if _, inScope := c.Machines[id]; !inScope && !c.AllMachines && byName.Error() != problem.NoMachine(strings.TrimSpace(name)).Error() {
		t.Fatalf("out of scope: %v", byName)
	}
	if byID == nil && (c.Role == "" || action == 0 || action > Administer) {
		t.Fatal("what has no rule is allowed")
	}
}

func TestDecisionsAgree(t *testing.T) { rapid.Check(t, decisionsAgree) }

// Nothing panics, a secret hashes alike however it was pasted, and a spec that passes is one that can be stored.
func FuzzSecretsCallersAndSpecs(f *testing.F) {
	secret, _ := newSecret(keyPrefix)
	for _, seed := range []string{secret, `{"name":" a ","role":"Admin","machines":[]}`, `{"all_machines":false,"expires_in":-1}`, `{"role":"link","link":null}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if hash, ok := Hash(text); ok {
			if pasted, _ := Hash(" \"" + strings.ToUpper(text) + "\"\r\n"); !bytes.Equal(pasted, hash) {
				t.Fatal("it hashes otherwise when pasted")
			}
		}
		if c := Decode(text); c.May(Administer, c.Find(text)) && c.Role != Admin {
			t.Fatalf("%+v administers", c)
		}
		var spec KeySpec
		if json.Unmarshal([]byte(text), &spec) != nil {
			return
		}
		spec, err := spec.clean()
		if err == nil && (spec.Machines != nil && len(spec.Machines) == 0 || spec.Name != nil && !problem.IsText(*spec.Name, maxName) || spec.ExpiresIn != nil && *spec.ExpiresIn < 0) {
			t.Fatalf("%+v passes", spec)
		}
	})
}
