#!/bin/sh
# Gets owlmux-relay from an OwlMux Deployment, checks it, installs it, and lets it
# enroll this host and start its service. Nothing here edits authorized_keys.
#
#   curl -fsS URL/install.sh | OWLMUX_TOKEN=TOKEN sh -s URL [FLAG]...
#
# Without a token it upgrades a relay that is enrolled. The flags are those of
# `owlmux-relay join`, and OWLMUX_BIN_DIR names another place for the program.

# The braces keep a script that was cut short from running at all.
{
set -eu

# The SHA-256 of each relay that the server has.
relays='@RELAYS@'

fail() {
	printf 'owlmux: %s\n' "$*" >&2
	exit 1
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# No program but the relay gets the token.
unset owlmux_token
owlmux_token=${OWLMUX_TOKEN-}
unset OWLMUX_TOKEN

server=$(printf %s "${1-}" | tr -d '[:space:]' | sed 's,/*$,,')
case $server in
[Hh][Tt][Tt][Pp]://?* | [Hh][Tt][Tt][Pp][Ss]://?*) shift ;;
*) fail "the Deployment's URL must follow 'sh -s'; copy the whole line from Add Machine" ;;
esac

case $(uname -m) in
x86_64) arch=amd64 ;;
aarch64 | arm64) arch=arm64 ;;
arm*) arch=arm ;;
i?86) arch=386 ;;
*) arch=$(uname -m) ;;
esac
os=$(uname -s | tr '[:upper:]' '[:lower:]')
name=owlmux-relay-$os-$arch

sum=$(printf '%s\n' "$relays" | awk -v name="$name" '$2 == name { print $1 }')
if [ -z "$sum" ]; then
	case $os-$arch in
	linux-amd64 | linux-arm64 | darwin-amd64 | darwin-arm64) build='make relays' ;;
	linux-arm | linux-386 | linux-riscv64) build="CGO_ENABLED=0 GOARCH=$arch go build -o bin/$name ./cmd/owlmux-relay" ;;
	*) fail "OwlMux hands out no relay for $os on $arch. Build one, and enroll by hand: see docs/machines.md. The token is still good." ;;
	esac
	fail "the server has no relay for $os on $arch. In its source, run '$build', see that" \
		"$name lies beside owlmux-server, and paste this line again. The token is still good."
fi

if [ "$(id -u)" = 0 ]; then dir=/usr/local/bin; else dir=$HOME/.local/bin; fi
dir=${OWLMUX_BIN_DIR:-$dir}
relay=$dir/owlmux-relay

if [ ! -x "$relay" ] || [ "$(sha256 <"$relay")" != "$sum" ]; then
	# It is made beside its place and then renamed, which a running relay does not notice.
	{ mkdir -p "$dir" && work=$(mktemp -d "$dir/.owlmux.XXXXXX"); } ||
		fail "cannot write to $dir; put OWLMUX_BIN_DIR=DIRECTORY before 'sh' to name another"
	trap 'rm -rf "$work"' EXIT
	trap 'exit 130' HUP INT TERM

	echo "Downloading $name"
	curl -fsSg --retry 8 --connect-timeout 30 --speed-limit 1 --speed-time 60 -o "$work/relay.gz" "$server/relays/$name.gz" ||
		fail "the download failed, for the reason above. Nothing was installed, and the token is still good."
	{ gzip -dc <"$work/relay.gz" >"$work/relay" && [ "$(sha256 <"$work/relay")" = "$sum" ]; } ||
		fail "the download does not have the SHA-256 $sum, so it was not run or installed." \
			"Paste the line again; if that fails too, look for a proxy that changes downloads. The token is still good."
	chmod 755 "$work/relay"
	"$work/relay" --version >/dev/null </dev/null ||
		fail "the relay does not run here, for the reason above. It needs a directory that allows programs" \
			"(OWLMUX_BIN_DIR), and a static build ('make build' on the server). The token is still good."
	mv -f "$work/relay" "$relay"
	rm -rf "$work"
	printf 'Installed %s\n' "$relay"
fi

# Standard input is this script, so the relay asks through the terminal.
OWLMUX_TOKEN=$owlmux_token exec "$relay" join --server "$server" "$@" </dev/null
}
