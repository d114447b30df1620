package catalog

import (
	"testing"

	"github.com/owlmux/owlmux/pkg/problem"
)

func FuzzSpecAndLogin(f *testing.F) {
	f.Add(" m\r\n", "u", "~/s", "", " work-2 ", true, false)
	f.Add("m", "", "", "v", "", true, true)
	f.Add("..", "a b", "tmux", "", "-7", false, true)
	f.Fuzz(func(t *testing.T, name, user, path, newUser, credential string, proxyOnly, flip bool) {
		login := Login{User: newUser, Credential: credential}
		if flip {
			login.ProxyOnly = new(!proxyOnly)
		}
		spec, err := login.over(Spec{Name: name, User: user, Tmux: path, ProxyOnly: proxyOnly}).clean()
		if err != nil {
			if !problem.Is(err, problem.Invalid) {
				t.Fatal(err)
			}
			return
		}
		if again, err := spec.clean(); err != nil || again != spec || spec.ProxyOnly && spec.Credential != "" || !spec.ProxyOnly && spec.User == "" {
			t.Fatalf("accepted %+v, and then gave %+v, %v", spec, again, err)
		}
		if proxyOnly && !flip && credential == "" && !spec.ProxyOnly {
			t.Fatalf("%+v lets the server in unasked", login)
		}
		if numbered.FindStringSubmatch(spec.Name) == nil {
			t.Fatalf("no replacement can be named after %q", spec.Name)
		}
	})
}
