package relay

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	socketPrefix = "status-"
	// maxSocketPath is macOS's limit, which is the lower.
	maxSocketPath = 103
)

// statusSockets lists one for each relay that runs on dir, and any that a relay has left behind.
func statusSockets(dir string) (sockets []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == os.ModeSocket && strings.HasPrefix(entry.Name(), socketPrefix) {
			sockets = append(sockets, filepath.Join(dir, entry.Name()))
		}
	}
	return sockets, err
}

// listenForStatus makes a socket of this process's own, since a second relay may stand by on the same state.
func listenForStatus(dir string) (net.Listener, error) {
	earlier, _ := statusSockets(dir)
	for _, socket := range earlier {
		if conn, err := dialSocket(socket); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(socket)
		}
	}
	return atSocket(filepath.Join(dir, socketPrefix+rand.Text()[:8]), net.Listen)
}

func dialSocket(path string) (net.Conn, error) { return atSocket(path, net.Dial) }

// atSocket reaches a path that is too long for a socket's address through a brief link.
func atSocket[T any](path string, open func(network, address string) (T, error)) (opened T, err error) {
	if len(path) <= maxSocketPath {
		return open("unix", path)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return opened, err
	}
	link := "/tmp/owlmux-" + rand.Text()
	if err := os.Symlink(dir, link); err != nil {
		return opened, err
	}
	defer os.Remove(link)
	return open("unix", filepath.Join(link, filepath.Base(path)))
}
