package install

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

type checked map[string]*types.Package

func (c checked) Import(path string) (*types.Package, error) {
	if vendored := c["vendor/"+path]; vendored != nil && c[path] == nil {
		return vendored, nil
	}
	return c[path], nil
}

// Checking the types takes a second or two, where compiling the libraries for another system takes a minute.
func TestTheProgramsCompileForMacOS(t *testing.T) {
	t.Parallel()
	listing := run(t, rig.Root(), `CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go list -deps -f "$1" ./cmd/... 2>&1 | grep -v '^go: downloading'`,
		`{{.ImportPath}}|{{.Dir}}|{{join .GoFiles " "}}`)
	positions, packages := token.NewFileSet(), checked{"unsafe": types.Unsafe}
	for line := range strings.Lines(listing) {
		fields := strings.Split(line, "|")
		if len(fields) != 3 {
			t.Fatal(listing)
		}
		path, dir := fields[0], fields[1]
		if packages[path] != nil {
			continue
		}
		var files []*ast.File
		for name := range strings.FieldsSeq(fields[2]) {
			files = append(files, rig.Must(parser.ParseFile(positions, filepath.Join(dir, name), nil, parser.SkipObjectResolution))(t))
		}
		ours := strings.HasPrefix(path, "github.com/owlmux/")
		config := types.Config{Importer: packages, IgnoreFuncBodies: !ours, Error: func(err error) {
			if ours {
				t.Error(err)
			}
		}}
		packages[path], _ = config.Check(path, positions, files, nil)
	}
	rig.WantEqual(t, "the server was checked", packages["github.com/owlmux/owlmux/cmd/owlmux-server"] != nil, true)
}
