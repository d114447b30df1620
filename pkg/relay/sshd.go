package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const sshdTimeout = 10 * time.Second

// parseSSHD accepts only loopback. It resolves no name, which could come to mean another host.
func parseSSHD(text string) (netip.AddrPort, error) {
	literal := strings.ToLower(strings.TrimSpace(text))
	if port, ok := strings.CutPrefix(literal, "localhost:"); ok {
		literal = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(literal)
	if err != nil || !address.Addr().IsLoopback() || address.Port() == 0 {
		return address, fmt.Errorf("--sshd %q is not a loopback address and port, such as 127.0.0.1:22 or [::1]:22; "+
			"a relay serves only its own host, so run one on each", text)
	}
	return address, nil
}

// GreetSSHD reads sshd's host key for one who is only looking. OpenSSH 9.8 charges each such visit to the
// address that it came from, so on Linux it comes from another than the relay's, which no number of them can shut out.
func GreetSSHD(ctx context.Context, address string) (ssh.PublicKey, error) {
	sshd, err := parseSSHD(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	if runtime.GOOS == "linux" && sshd.Addr().Is4() {
		dialer.LocalAddr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}
	}
	return readHostKey(ctx, &dialer, sshd)
}

// readHostKey asks sshd itself, and hangs up before any login.
func readHostKey(ctx context.Context, dialer *net.Dialer, sshd netip.AddrPort) (ssh.PublicKey, error) {
	ctx, cancel := context.WithTimeout(ctx, sshdTimeout)
	defer cancel()
	conn, err := dialer.DialContext(ctx, "tcp", sshd.String())
	if err != nil {
		return nil, fmt.Errorf("sshd does not answer at %s: %w; start it, or give its address with --sshd", sshd, err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	var hostKey ssh.PublicKey
	_, _, _, err = ssh.NewClientConn(conn, sshd.String(), &ssh.ClientConfig{
		HostKeyAlgorithms: []string{
			ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
		},
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			hostKey = key
			return errors.New("only the host key was wanted")
		},
	})
	if hostKey == nil {
		return nil, fmt.Errorf("what answers at %s is not a usable sshd: %w; give sshd's address with --sshd", sshd, err)
	}
	return hostKey, nil
}
