package qualification

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// projectFiles holds the text of each file whose name ends in suffix, by its path from the root.
func projectFiles(t *testing.T, suffix string) map[string]string {
	root, files := os.DirFS(rig.Root()), map[string]string{}
	rig.Check(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && regexp.MustCompile(`^(\..+|node_modules|dist|bin)$`).MatchString(entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, suffix) {
			files[path] = string(rig.Must(fs.ReadFile(root, path))(t))
		}
		return err
	}))
	return files
}

func TestEveryCommandBlockOfTheManualIsTakenByATest(t *testing.T) {
	var sources strings.Builder
	for _, text := range projectFiles(t, "_test.go") {
		sources.WriteString(text)
	}
	for page := range projectFiles(t, ".md") {
		for _, block := range rig.Blocks(t, page) {
			arguments := strconv.Quote(page) + ", " + strconv.Quote(block.Heading) + `, "sh"`
			if block.Language == "sh" && !strings.Contains(sources.String(), arguments) {
				t.Errorf("no test calls rig.Manual with %s", arguments)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := projectFiles(t, ".md")
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			to := page
			if link[1] != "" {
				to = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(filepath.Join(rig.Root(), to))
			found := err == nil && link[2] == ""
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[to], -1) {
				anchor := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
				found = found || strings.ReplaceAll(anchor, " ", "-") == link[2]
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheManualNamesEveryCommandAndOnlyRealFlags(t *testing.T) {
	t.Parallel()
	pages := projectFiles(t, ".md")
	delete(pages, "CHANGELOG.md")
	var allHelp string
	for _, program := range programs {
		for name, help := range helps(t, program) {
			allHelp += strings.ReplaceAll(help, "--[no-]", "--no-") + strings.ReplaceAll(help, "--[no-]", "--")
			if words := strings.Fields(name); len(words) > 1 && !regexp.MustCompile("[` ]"+words[len(words)-1]+"[` ]").MatchString(pages["docs/cli.md"]) {
				t.Errorf("docs/cli.md lacks %s", name)
			}
		}
	}
	for page, text := range pages {
		for _, span := range regexp.MustCompile("`(?:--|owlmux-|serve |machines |keys |pane )[^`\n]*`").FindAllString(text, -1) {
			for _, flag := range regexp.MustCompile(`--[a-z][a-z0-9-]+`).FindAllString(span, -1) {
				if !regexp.MustCompile(flag + `[= ]`).MatchString(allHelp) {
					t.Errorf("%s: no command has the %s of %s", page, flag, span)
				}
			}
		}
	}
}

func TestTheManualsScriptsWork(t *testing.T) {
	t.Parallel()
	server, tmux, project := rig.NewServer(t), rig.NewTmux(t), rig.TempDir(t)
	tmux.NewShell("deploy")
	tmux.Run("set", "-g", "default-command", "/bin/sh")
	server.NewMachine("buildbox", tmux)
	rig.Check(t, os.WriteFile(project+"/Makefile", []byte("test:\n\t@echo all passed\n"), 0o600))
	run := func(blocks []string, want ...string) {
		t.Helper()
		out := rig.Script(t, []string{"OWLMUX_DATA=" + server.Data}, "", strings.Join(blocks, "")).Succeeds()
		for _, text := range want {
			if !strings.Contains(out, text) {
				t.Errorf("%s printed no %q:\n%s", blocks, text, out)
			}
		}
	}
	run(rig.Manual(t, "docs/scripts.md", "Scripts and agents", "sh", "src/app", project, "--quiet 2s", "--quiet 100ms"), "\nexit=0\n", `"name": "deploy"`)
	tmux.Run("kill-session", "-t", "build")
	run(rig.Manual(t, "README.md", "Use it from scripts", "sh", "src/app", project), "all passed")
	run(rig.Manual(t, "docs/access.md", "Working as a team", "sh"), "#watch=", "left the team")
	server.Attach("buildbox", "deploy").Close()
	rig.Eventually(t, "the tab has ended", func() bool { return strings.Contains(server.CLI("", "audit").Succeeds(), "attachment.end") })
	run(rig.Manual(t, "docs/access.md", "The audit", "sh"), `"attachment.end"`)
	run(rig.Manual(t, "docs/cli.md", "Over HTTP", "sh", "http://127.0.0.1:8080", server.URL, "~/.local/share/owlmux", server.Data), `"name":"buildbox"`)
}
