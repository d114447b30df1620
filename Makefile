# make run      install what is missing, build, and serve this account's tmux (flags go in ARGS)
# make build    bin/owlmux-server and bin/owlmux-relay; needs only Go
# make relays   the relay for Linux and macOS on amd64 and arm64, for the server in bin/ to hand out
# make web      rebuild the committed browser bundle
# make lint     linters and the type check
# make test     all that CI runs, with its own set-up
# make qualify  the long tests, then every fuzz target
# make bench    the benchmarks; BENCH=Echo picks some, ONLY=OwlMux leaves the peers out, PLOT names the plot

.PHONY: build relays run web lint test qualify bench setup-run setup-web setup-test setup-qualify setup-bench
.NOTPARALLEL:

FUZZTIME ?= 30s
BENCH ?= .
PLOT ?= bin/peers.svg

# What scripts/setup may have installed. The server never sees this PATH, which
# it would pass on to tmux.
web lint test qualify bench: export PATH := $(CURDIR)/.tools/bin:$(PATH):/snap/bin

# Where git cannot describe the tree, Go's own stamping would fail the build.
version := $(shell git describe --tags --always --dirty 2>/dev/null)
stamp := $(if $(version),-ldflags '-X github.com/owlmux/owlmux/pkg/version.stamp=$(version)',-buildvcs=false)

# These are slow enough without the race detector. Other packages cover the same server code.
unraced := $(addprefix github.com/owlmux/owlmux/qualification/,browser faults matrix team)

node_modules := pkg/web/node_modules/.package-lock.json

platforms := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

build:
	CGO_ENABLED=0 go build -trimpath $(stamp) -o bin/ ./cmd/...

relays:
	for p in $(platforms); do \
		CGO_ENABLED=0 GOOS=$${p%-*} GOARCH=$${p#*-} go build -trimpath $(stamp) -o bin/owlmux-relay-$$p ./cmd/owlmux-relay || exit; \
	done

run: setup-run build
	@exec bin/owlmux-server serve --local $(ARGS)

web: $(node_modules)
	cd pkg/web && npm run build

lint: $(node_modules)
	go tool -modfile=tools/go.mod golangci-lint run
	cd pkg/web && npm run check

# No cached results: Go cannot see what the programs that tests run depend on.
# Some packages mostly wait for leases, so three run at once.
test: setup-test lint
	scripts/check-bundle
	cd pkg/web && npm test
	go test -race -count=1 -p 3 -timeout 20m $$(go list ./... | grep -vxF $(addprefix -e ,$(unraced)))
	go test -count=1 -p 2 -timeout 20m $(unraced)

qualify: setup-qualify
	OWLMUX_QUALIFY=1 go test -tags qualify -count=1 -timeout 5h ./...
	scripts/fuzz $(FUZZTIME)

bench: setup-bench
	OWLMUX_BENCH_ONLY='$(ONLY)' OWLMUX_BENCH_PLOT='$(abspath $(PLOT))' \
		go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 15x -timeout 1h ./qualification/...

setup-run setup-web setup-test setup-qualify setup-bench:
	@scripts/setup $(@:setup-%=%)

$(node_modules): pkg/web/package.json pkg/web/package-lock.json | setup-web
	cd pkg/web && npm ci --no-audit --no-fund
