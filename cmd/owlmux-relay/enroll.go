package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/owlmux/owlmux/pkg/relay"
	"github.com/owlmux/owlmux/pkg/tunnel"
)

const maxLine = 4 << 10

type enrollFlags struct {
	Server string `required:"" placeholder:"URL" help:"The Deployment's address."`
	stateFlag
	SSHD                  string `name:"sshd" default:"127.0.0.1:22" help:"This host's sshd. Only loopback is allowed."`
	ConfirmReady          bool   `help:"Ask nothing: the key is authorized already. Needs --expected-host-key-sha256."`
	ExpectedHostKeySHA256 string `name:"expected-host-key-sha256" placeholder:"SHA256:..." help:"Stop unless sshd shows this host key."`
	tunnel.PlainHTTP
}

type enrollCommand struct{ enrollFlags }

func (enrollCommand) Help() string {
	return `Examples:

  owlmux-relay enroll --server https://owl.example.com
  owlmux-relay enroll --server https://owl.example.com --sshd 127.0.0.1:2222 < token`
}

func (c enrollCommand) Run(ctx context.Context) error {
	input := newPrompter()
	name, err := c.enroll(ctx, input, input.token)
	if err == nil {
		fmt.Printf("Enrolled. %q is online once the relay runs: `%s` keeps it running, and `%s` runs it here.\n",
			name, c.commandLine("service install"), c.commandLine("run"))
	}
	return err
}

// enroll returns the Machine's name.
func (c enrollFlags) enroll(ctx context.Context, input prompter, token func() (string, error)) (string, error) {
	if c.ConfirmReady && strings.TrimSpace(c.ExpectedHostKeySHA256) == "" {
		return "", errors.New("--confirm-ready needs --expected-host-key-sha256, since nobody will look at the host key; " +
			"`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints it")
	}
	if _, err := c.ParseURL(c.Server); err != nil {
		return "", fmt.Errorf("--server: %w", err)
	}
	return relay.Enroller{
		Server: c.Server, SSHD: c.SSHD, Dir: c.State, ExpectedHostKey: c.ExpectedHostKeySHA256,
		Token: token,
		Confirm: func(offer tunnel.Offer, fingerprint string, failure error) error {
			question := "Press Enter when it is, to accept that host key and go on, or type no: "
			switch {
			case failure != nil:
			case offer.AuthorizedKey == "":
				fmt.Printf("\nEnrolling as %q, proxy-only. sshd's host key is %s\n\n"+
					"Add no key of OwlMux's, and delete any line that ends in \"owlmux\" from this host's authorized_keys files.\n"+
					"The server then cannot log in here, and people do so with their own SSH keys.\n\n", offer.Name, fingerprint)
				question = "Press Enter to accept that host key and go on, or type no: "
			default:
				fmt.Printf("\nEnrolling as %q. sshd's host key is %s\n\nThis line must be in ~/.ssh/authorized_keys of the account %q:\n\n%s\n\n",
					offer.Name, fingerprint, offer.Account, offer.AuthorizedKey)
			}
			switch {
			case c.ConfirmReady:
				return failure
			case failure != nil:
				fmt.Printf("\n%s\n\n", failure)
				return input.confirm("Fix that and press Enter to try again, or type no: ")
			}
			return input.confirm(question)
		},
	}.Enroll(ctx)
}

// prompter reads standard input, and the terminal once a pipe has run out.
type prompter struct{ stdin, terminal *bufio.Scanner }

func newPrompter() prompter {
	lines := func(r io.Reader) *bufio.Scanner {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxLine)
		return scanner
	}
	// Without a terminal the file is nil, and reading it fails.
	terminal, _ := os.Open("/dev/tty")
	return prompter{lines(os.Stdin), lines(terminal)}
}

func (p prompter) token() (string, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Print("Enrollment token: ")
	}
	for p.stdin.Scan() {
		if line := strings.TrimSpace(p.stdin.Text()); line != "" {
			return line, nil
		}
	}
	return "", errors.New("no token was given; paste it at the prompt, or pipe it to standard input")
}

// confirm takes a bare Enter only from a terminal. In a pipe it could be a stray blank line.
func (p prompter) confirm(question string) error {
	fmt.Print(question)
	for _, source := range []*bufio.Scanner{p.stdin, p.terminal} {
		attended := source == p.terminal || term.IsTerminal(int(os.Stdin.Fd()))
		for source.Scan() {
			switch answer := strings.ToLower(strings.TrimSpace(source.Text())); {
			case answer == "y", answer == "yes", answer == "" && attended:
				return nil
			case answer == "n", answer == "no":
				return errors.New("enrollment was cancelled")
			}
			fmt.Print("Type yes or no: ")
		}
	}
	fmt.Println()
	return errors.New("nobody is there to confirm; use a terminal, or --confirm-ready with --expected-host-key-sha256")
}
