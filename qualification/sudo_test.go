//go:build qualify

package qualification

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/owlmux/owlmux/qualification/rig"
)

func TestSudoIsAllThatTheSystemServicesCommandsNeed(t *testing.T) {
	d := rig.NewDebian(t)
	d.Install("postgresql")
	certificate := rig.NewCertificate(t, time.Hour, "localhost")
	d.Put(filepath.Join(rig.BinDir(), "owlmux-server"), "/usr/local/bin/owlmux-server")
	d.Put(filepath.Join(rig.Root(), "deploy/systemd"), "/srv/systemd")
	d.Put(certificate.ChainFile, "/srv/chain.pem")
	d.Put(certificate.KeyFile, "/srv/key.pem")
	d.Root(`systemd-sysusers /srv/systemd/owlmux.sysusers; cp /srv/systemd/owlmux-server.service /etc/systemd/system; mkdir /etc/owlmux
		usermod -aG ssl-cert owlmux; chown root:ssl-cert /srv/key.pem; chmod 640 /srv/key.pem; chmod 644 /srv/chain.pem
		printf '%s\r\n' OWLMUX_ACME= OWLMUX_RETRY_FOR= OWLMUX_TLS_CERT=/srv/chain.pem OWLMUX_TLS_KEY=/srv/key.pem \
			OWLMUX_SECRET=a-secret-that-is-only-in-the-settings >/etc/owlmux/server.env
		systemctl start owlmux-server`)
	d.User(`sudo owlmux-server keys add kept --role viewer; sudo owlmux-server backup owlmux.backup; sudo systemctl stop owlmux-server`)

	for command, want := range map[string]string{
		"owlmux-server whoami":      "needs sudo",
		"sudo owlmux-server whoami": "systemctl start owlmux-server",
		// The key is the service's to read only through its group.
		"sudo owlmux-server doctor": "No server is running on /var/lib/owlmux",
	} {
		if said, _ := d.Try(rig.DebianUser, command); !strings.Contains(said, want) {
			t.Errorf("%s said:\n%s", command, said)
		}
	}

	d.User(`sudo rm -r /var/lib/owlmux; sudo owlmux-server restore owlmux.backup; sudo systemctl start owlmux-server
		sudo owlmux-server keys list | grep kept`)
}
