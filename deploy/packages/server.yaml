# For nfpm, which scripts/package runs from the repository's top.
name: owlmux-server
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: net
maintainer: The OwlMux project
license: Apache-2.0
description: |-
  tmux sessions of all your machines, in a browser
  The server, the operator's commands, and the relays that the server hands
  to Linux and macOS Machines.

contents:
  # The server hands out the relays that lie beside it.
  - { src: "dist/owlmux-server-linux-${ARCH}", dst: /usr/libexec/owlmux/owlmux-server, expand: true, file_info: &program { mode: 0755 } }
  - { src: dist/owlmux-relay-*, dst: /usr/libexec/owlmux/, file_info: *program }
  - { dst: /usr/libexec/owlmux, type: dir, file_info: *program }
  - { src: ../libexec/owlmux/owlmux-server, dst: /usr/bin/owlmux-server, type: symlink }

  - { src: deploy/systemd/owlmux-server.service, dst: /usr/lib/systemd/system/, file_info: &text { mode: 0644 } }
  - { src: deploy/systemd/owlmux-local.service, dst: /usr/lib/systemd/user/, file_info: *text }
  - { src: deploy/systemd/owlmux.sysusers, dst: /usr/lib/sysusers.d/owlmux.conf, file_info: *text }
  # Not a conffile in /etc: a purge would delete it, and it may hold the secret that the data needs.
  - { src: deploy/systemd/server.env, dst: /usr/share/owlmux-server/, file_info: *text }
  - { src: deploy/packages/each-unit, dst: /usr/share/owlmux-server/, file_info: *program }
  - { dst: /usr/share/owlmux-server, type: dir, file_info: *program }
  - { src: deploy/packages/apt.conf, dst: /etc/apt/apt.conf.d/50owlmux-server, type: config, packager: deb, file_info: *text }

  - { src: dist/completions/owlmux-server.bash, dst: /usr/share/bash-completion/completions/owlmux-server, file_info: *text }
  - { src: dist/completions/owlmux-server.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: *text }
  - { src: dist/completions/owlmux-server.zsh, dst: /usr/share/zsh/vendor-completions/_owlmux-server, packager: deb, file_info: *text }
  - { src: dist/completions/owlmux-server.zsh, dst: /usr/share/zsh/site-functions/_owlmux-server, packager: rpm, file_info: *text }
  - { src: docs/*.md, dst: /usr/share/doc/owlmux-server/, file_info: *text }
  - { src: LICENSE, dst: /usr/share/doc/owlmux-server/copyright, file_info: *text }
  - { dst: /usr/share/doc/owlmux-server, type: dir, file_info: *program }

scripts:
  postinstall: deploy/packages/server-postinstall
  preremove: deploy/packages/server-preremove
  postremove: deploy/packages/server-postremove

# Only owlmux-local.service needs these. Debian would open a system sshd for a recommendation.
suggests: [tmux, openssh-server]

overrides:
  deb:
    depends: [postgresql (>= 13), ca-certificates, systemd, dbus-system-bus | dbus]
    scripts:
      preinstall: deploy/packages/server-preinstall
  rpm:
    depends: [postgresql-server >= 13, ca-certificates, systemd]

rpm:
  buildhost: reproducible
