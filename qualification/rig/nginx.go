package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// nginxConfig keeps nginx within its prefix, and in one process.
const nginxConfig = `daemon off;
master_process off;
pid pid;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	%s
}`

// StartNginx runs nginx with a server block, and waits until that listens at address.
func StartNginx(t testing.TB, address, server string) *Process {
	t.Helper()
	dir := TempDir(t)
	Check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, server), 0o600))
	p := Start(t, nil, SystemProgram("nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	WaitListening(t, address)
	return p
}

// SystemProgram finds a program that an ordinary account's PATH may leave out.
func SystemProgram(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return "/usr/sbin/" + name
}
