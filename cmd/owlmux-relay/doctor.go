package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/owlmux/owlmux/pkg/relaydoctor"
	"github.com/owlmux/owlmux/pkg/tmuxhost"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

type doctorCommand struct {
	stateFlag
	Server         string `placeholder:"URL" help:"Before enrolling: the Deployment's address."`
	SSHD           string `name:"sshd" default:"127.0.0.1:22" help:"Before enrolling: this host's sshd."`
	User           string `placeholder:"ACCOUNT" help:"The Machine's account, if not this one."`
	AuthorizedKeys string `type:"path" placeholder:"FILE" help:"Where sshd reads its keys, if not ~/.ssh/authorized_keys."`
	Tmux           string `placeholder:"PATH" help:"The Machine's tmux binary, if it was added with one."`
	TmuxSocket     string `placeholder:"PATH" help:"The Machine's tmux socket, if it was added with one."`
	ProxyOnly      bool   `help:"The Machine is proxy-only, and needs no key or tmux."`
	JSON           bool   `help:"Print JSON."`
}

func (doctorCommand) Help() string {
	return `It changes nothing, tries no login, and does not disturb the running relay. It exits with 1 if it finds a fault.

Examples:

  owlmux-relay doctor
  owlmux-relay doctor --user alice
  owlmux-relay doctor --server https://owl.example.com`
}

func (c doctorCommand) Run(ctx context.Context) (err error) {
	d := relaydoctor.Doctor{
		Dir: c.State, SSHD: strings.TrimSpace(c.SSHD), Account: strings.TrimSpace(c.User), AuthorizedKeys: c.AuthorizedKeys, ProxyOnly: c.ProxyOnly,
		Tmux: tmuxhost.Config{Binary: strings.TrimSpace(c.Tmux), Socket: strings.TrimSpace(c.TmuxSocket)},
	}
	if c.Server != "" {
		// Nothing secret is sent, so plain HTTP gets a warning and no refusal.
		if d.Server, err = tunnel.ParseURL(c.Server); err != nil {
			return fmt.Errorf("--server: %w", err)
		}
	}
	return d.Examine(ctx).Print(os.Stdout, c.JSON)
}
