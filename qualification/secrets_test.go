package qualification

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/jackc/pgx/v5"

	"github.com/owlmux/owlmux/pkg/api"
	"github.com/owlmux/owlmux/pkg/keyring"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestDumpAndLogsHoldNoSecrets(t *testing.T) {
	s, machine, tmux := local(t)
	pane := tmux.NewShell("work")
	m := s.NewMachine("second", tmux)
	pending := s.AddMachine("pending", tmux)

	tab := s.Attach("second", "work")
	tab.TakeOver(0, 0)
	tab.Type(pane, "echo typed-text; echo pane-$((6*7))-output\r")
	tab.Paste(pane, "pasted-text")
	tab.Type("%99", "refused-text")
	tab.Raw(websocket.MessageText, []byte(`{"malformed-text`))
	tab.WaitRefusals(problem.NotFound, problem.Invalid)
	tab.WaitText(pane, "pane-42-output")
	s.CLI("sent-text", "pane", "send", machine, "work", "--take-over").Succeeds()
	s.CLI("", "pane", "capture", machine, "work").Succeeds()
	reused := m.Enroll(string(m.Invitation.Token))
	reused.Fails("already been used")
	stranger := s.Dial()
	stranger.Send(api.Request{Type: "hello", Key: "a-mistyped-api-key"})
	stranger.WaitEnd(problem.Unauthenticated)

	secret := strings.TrimSpace(string(rig.Must(os.ReadFile(filepath.Join(s.Data, "secret")))(t)))
	conn := rig.Must(pgx.Connect(t.Context(), "user=owlmux dbname=postgres port=5432 host="+filepath.Join(s.Data, "postgres")))(t)
	defer conn.Close(t.Context())
	var row, sealed []byte
	rig.Check(t, conn.QueryRow(t.Context(), `SELECT uuid_send(id), sealed_key FROM credentials`).Scan(&row, &sealed))
	keys := rig.Must(keyring.New(secret))(t)
	if _, err := keys.Open(sealed, make([]byte, len(row))); err == nil {
		t.Error("the credential opens for another row")
	}

	_, metrics := get(t, s.URL+"/metrics", s.API.Key)
	dump := rig.Dump(t, s.Data)
	if !strings.Contains(dump, hex.EncodeToString(sealed)) {
		t.Fatal("the dump does not hold the data")
	}
	s.Interrupt()
	places := map[string]string{"the dump": dump, "the server's log": s.Output(), "the relay's log": m.Relay.Output() + reused.Output(), "the metrics": metrics}
	for _, value := range []string{
		"typed-text", "pane-42-output", "pasted-text", "refused-text", "malformed-text", "sent-text", "a-mistyped-api-key",
		s.API.Key, secret, string(m.Invitation.Token), string(pending.Invitation.Token),
		string(rig.Must(keys.Open(sealed, row))(t)), string(rig.Must(relay.Load(m.State))(t).Seed), "PRIVATE KEY",
	} {
		for place, text := range places {
			for _, form := range []string{value, hex.EncodeToString([]byte(value)), base64.RawStdEncoding.EncodeToString([]byte(value))} {
				if strings.Contains(text, form) {
					t.Errorf("%s holds %q", place, form)
				}
			}
		}
	}
}
