//go:build qualify

package install

import (
	"strings"
	"testing"

	"github.com/owlmux/owlmux/qualification/rig"
)

// No engine or image registry is needed: the clean root stands in for both base images, and Buildah runs the steps in a chroot.
func TestTheContainerfileBuildsAnImageThatServes(t *testing.T) {
	// The copy is taken before anything else is in the root.
	d := rig.NewDebian(t, "--bind-ro", run(t, "", "go env GOROOT")+":/srv/go")
	d.Root("tar -C / --one-file-system --exclude ./srv --exclude ./var/log/journal -cf /srv/base.tar .")
	d.Install("buildah")
	d.Put(clone(t, t.TempDir()), "/srv/owlmux")
	const buildah = "export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs\n"
	d.Online().Root(buildah + `cd /srv/owlmux
		base=$(buildah from scratch)
		buildah add $base /srv/base.tar /
		buildah config --env PATH=/usr/local/go/bin:/usr/local/bin:/usr/sbin:/usr/bin $base
		buildah commit $base docker.io/library/debian:trixie-slim
		buildah run $base sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends make git'
		buildah copy $base /srv/go /usr/local/go
		buildah copy $base $SSL_CERT_FILE /etc/ssl/certs/ca-certificates.crt
		buildah config --env GOPROXY="${GOPROXY-}" $base
		buildah commit $base docker.io/library/golang:1.26
		buildah build --pull-never --tag owlmux-server --file deploy/container/Containerfile \
			--build-arg POSTGRES=$(apt-cache show postgresql | sed -n 's/^Depends: postgresql-\([0-9]*\).*/\1/p' | head -n 1) .`)

	// systemd gives it what compose.yaml asks of an engine: a read-only root, one volume, and no capabilities.
	inside := d.Root(buildah + `buildah inspect --format '{{with .OCIv1.Config}}{{range .Env}} --setenv {{.}}{{end}} {{.User}} {{range .Entrypoint}}{{.}}{{end}}{{end}}' owlmux-server`)
	wantText(t, inside, " 10001:10001 owlmux-server")
	inside = "systemd-run --quiet -p RootDirectory=/srv/image -p MountAPIVFS=yes -p ReadOnlyPaths=+/ -p TemporaryFileSystem=/tmp:mode=1777 -p CapabilityBoundingSet= " +
		"-p NoNewPrivileges=yes -p BindPaths=/srv/volume:/var/lib/owlmux -p KillMode=mixed %s " +
		strings.Replace(inside, "10001:10001 ", "--uid 10001 /usr/local/bin/", 1)
	server, command := strings.Replace(inside, "%s", "--unit image", 1)+" serve", "sudo "+strings.Replace(inside, "%s", "--pipe", 1)
	d.Root(buildah + `cp -a "$(buildah mount "$(buildah from --pull-never owlmux-server)")" /srv/image && chmod 755 /srv/image
		cp -a /srv/image/var/lib/owlmux /srv/volume && useradd --uid 10001 image
		` + server)
	eventually(t, d, command+" keys add kept --role viewer")
	d.Root("systemctl stop image && " + server)
	eventually(t, d, command+" keys list | grep kept")
	wantText(t, d.Root("ls /srv/image/usr/local/bin"), "relay-linux-amd64", "relay-linux-arm64", "relay-darwin-amd64", "relay-darwin-arm64")
}
