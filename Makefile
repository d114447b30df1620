# make run      install what is missing, build, and serve this account's tmux (flags go in ARGS)
# make build    bin/owlmux-server and bin/owlmux-relay; needs only Go
# make relays   the relay for Linux and macOS on amd64 and arm64, for the server in bin/ to hand out
# make dist     binaries, archives, .deb and .rpm packages and their checksums, in dist/
# make packages the same, but with the server for this host only, which is quicker
# make web      rebuild the committed browser bundle
# make lint     linters and the type check
# make audit    govulncheck and npm audit; needs their databases
# make test     all that CI runs, with its own set-up
# make qualify  the long tests, then every fuzz target
# make bench    the benchmarks; BENCH=Echo picks some, ONLY=OwlMux leaves the peers out, PLOT names the plot

.PHONY: build relays dist packages run web lint audit test qualify bench setup-run setup-web setup-test setup-qualify setup-bench
.NOTPARALLEL:

FUZZTIME ?= 30s
BENCH ?= .
PLOT ?= bin/peers.svg

# What scripts/setup may have installed. The server never sees this PATH, which
# it would pass on to tmux.
web lint audit test qualify bench: export PATH := $(CURDIR)/.tools/bin:$(PATH):/snap/bin

version := $(shell scripts/version)
go_build = CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '$(stripping) -X github.com/owlmux/owlmux/pkg/version.stamp=$(version)'

platforms := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
relays := $(addprefix owlmux-relay-,$(platforms))
servers := $(addprefix owlmux-server-,$(platforms))
shipped := $(addprefix bin/,$(relays)) $(addprefix dist/,$(relays) $(servers))

# These are slow enough without the race detector. Other packages cover the same server code.
unraced := $(addprefix github.com/owlmux/owlmux/qualification/,browser faults install matrix team)

# scripts/setup leaves this file where it cannot install other versions of tmux and PostgreSQL.
go_test := env $$(cat .tools/system-only 2>/dev/null) go test

node_modules := pkg/web/node_modules/.package-lock.json

build:
	$(go_build) -o bin/ ./cmd/...

relays: $(addprefix bin/,$(relays))

dist:
	@[ "$$(git rev-parse --is-shallow-repository)" = false ] || \
		{ echo "A package's version counts the commits, so this needs a whole clone: git fetch --unshallow" >&2; exit 1; }
	rm -rf dist
	@$(MAKE) --no-print-directory $(filter dist/%,$(shipped))
	scripts/package '$(version)'

packages:
	@$(MAKE) --no-print-directory dist servers=owlmux-server-linux-$$(go env GOHOSTARCH)

# owlmux-PROGRAM-OS-ARCH, whatever the builder's own Go settings are.
part = $(word $1,$(subst -, ,$(@F)))
.PHONY: $(shipped)
$(shipped): stripping := -s -w
$(shipped):
	@echo "Building $@"
	@GOOS=$(call part,3) GOARCH=$(call part,4) GOAMD64=v1 GOARM64=v8.0 GOFLAGS=-mod=readonly $(go_build) -o $@ ./cmd/owlmux-$(call part,2)

run: setup-run build
	@exec bin/owlmux-server serve --local $(ARGS)

web: $(node_modules)
	cd pkg/web && npm run build

lint: $(node_modules)
	go tool -modfile=tools/go.mod golangci-lint run
	cd pkg/web && npm run check

audit: setup-web
	scripts/audit

# No cached results: Go cannot see what the programs that tests run depend on.
# Some packages mostly wait for leases, so three run at once.
test: setup-test lint
	scripts/check-bundle
	cd pkg/web && npm test
	$(go_test) -race -count=1 -p 3 -timeout 20m $$(go list ./... | grep -vxF $(addprefix -e ,$(unraced)))
	$(go_test) -count=1 -p 2 -timeout 20m $(unraced)

# The tests of installing go last and alone, since one of them runs all of `make test`.
qualify: setup-qualify
	scripts/audit || [ $$? = 2 ]
	OWLMUX_QUALIFY=1 go test -tags qualify -count=1 -timeout 3h $$(go list ./... | grep -v /qualification/install$$)
	OWLMUX_QUALIFY=1 go test -tags qualify -count=1 -timeout 3h ./qualification/install
	scripts/fuzz $(FUZZTIME)

bench: setup-bench
	OWLMUX_BENCH_ONLY='$(ONLY)' OWLMUX_BENCH_PLOT='$(abspath $(PLOT))' \
		go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 15x -timeout 1h ./qualification/...

setup-run setup-web setup-test setup-qualify setup-bench:
	@scripts/setup $(@:setup-%=%)

$(node_modules): pkg/web/package.json pkg/web/package-lock.json | setup-web
	cd pkg/web && npm ci --no-audit --no-fund
