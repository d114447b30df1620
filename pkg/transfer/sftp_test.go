package transfer_test

import (
	"crypto/ed25519"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"golang.org/x/crypto/ssh"

	"github.com/owlmux/owlmux/pkg/embedded"
	"github.com/owlmux/owlmux/pkg/problem"
	"github.com/owlmux/owlmux/pkg/target"
	"github.com/owlmux/owlmux/pkg/transfer"
	"github.com/owlmux/owlmux/qualification/rig"
)

func TestMain(m *testing.M) {
	rig.SeedProperties()
	m.Run()
}

func TestWhatTheMachineLacksIsExplained(t *testing.T) {
	data := rig.TempDir(t)
	dir := rig.Must(embedded.OpenDir(data))(t)
	defer dir.Close()
	sshd := rig.Must(dir.StartSSHD(zerolog.Nop()))(t)
	defer func() { _ = sshd.Stop() }()
	_, private, _ := ed25519.GenerateKey(nil)
	login := target.Login{Account: rig.Account(t), Key: rig.Must(ssh.NewSignerFromKey(private))(t), HostKey: sshd.HostKey()}
	rig.Check(t, sshd.Authorize(string(ssh.MarshalAuthorizedKey(login.Key.PublicKey()))))
	dial := func() (net.Conn, error) { return net.Dial("tcp", sshd.Addr()) }

	files := rig.Must(transfer.Connect(t.Context(), target.New(dial, login)))(t)
	rig.Check(t, transfer.CheckRoom(files, data, 1<<20))
	rig.WantProblem(t, transfer.CheckRoom(files, data, 1<<62), problem.TransferFailed)

	const line = "Subsystem sftp internal-sftp"
	config := filepath.Join(data, "sshd", "sshd_config")
	rig.Check(t, os.WriteFile(config, []byte(strings.Replace(string(rig.Must(os.ReadFile(config))(t)), line, "", 1)), 0o600))
	_, err := transfer.Connect(t.Context(), target.New(dial, login))
	rig.WantProblem(t, err, problem.SFTPMissing)
	rig.WantEqual(t, "the message has the line to add", strings.Contains(err.Error(), line), true)
}
