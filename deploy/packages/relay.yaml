# For nfpm, which scripts/package runs from the repository's top.
name: owlmux-relay
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: net
maintainer: The OwlMux project
license: Apache-2.0
description: |-
  connects this host's tmux to an OwlMux server
  The relay dials out, so the host needs no open port. It needs an sshd on
  loopback, and tmux 3.2a or later.

contents:
  - { src: "dist/owlmux-relay-linux-${ARCH}", dst: /usr/bin/owlmux-relay, expand: true, file_info: &program { mode: 0755 } }
  - { src: deploy/packages/each-unit, dst: /usr/share/owlmux-relay/, file_info: *program }
  - { dst: /usr/share/owlmux-relay, type: dir, file_info: *program }
  - { src: dist/completions/owlmux-relay.bash, dst: /usr/share/bash-completion/completions/owlmux-relay, file_info: &text { mode: 0644 } }
  - { src: dist/completions/owlmux-relay.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: *text }
  - { src: dist/completions/owlmux-relay.zsh, dst: /usr/share/zsh/vendor-completions/_owlmux-relay, packager: deb, file_info: *text }
  - { src: dist/completions/owlmux-relay.zsh, dst: /usr/share/zsh/site-functions/_owlmux-relay, packager: rpm, file_info: *text }
  - { src: docs/machines.md, dst: /usr/share/doc/owlmux-relay/, file_info: *text }
  - { src: LICENSE, dst: /usr/share/doc/owlmux-relay/copyright, file_info: *text }
  - { dst: /usr/share/doc/owlmux-relay, type: dir, file_info: *program }

scripts:
  postinstall: deploy/packages/relay-postinstall
  preremove: deploy/packages/relay-preremove

depends: [ca-certificates]
recommends: [tmux]
# Debian would open a system sshd for a recommendation.
suggests: [openssh-server]

rpm:
  buildhost: reproducible
