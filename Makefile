.DEFAULT_GOAL := help

# The versions under test. Kubernetes 1.30 comes from conda-forge only.
export KUBERNETES_VERSION ?= 1.34
export ARGOCD_VERSION ?= 3.6

VERSION := $(shell sed -n 's/^version: //p' charts/syncgov/Chart.yaml)
IMAGE ?= syncgov:$(VERSION)
CONTAINER_TOOL ?= $(if $(shell command -v docker),docker,podman)
SCALE ?= full

# The flags of a release. The programs under test/ use them too, and so share its build cache.
GO_BUILD := CGO_ENABLED=0 go build -trimpath
FETCH := go run ./test/fetch
# The linter caches findings with their paths, so two checkouts must not share a cache.
LINT_CACHE = $(HOME)/.cache/syncgov/lint-$(firstword $(shell pwd | cksum))
# `make lint` runs go vet.
TEST_FLAGS := -race -vet=off -count=1 -timeout=40m
UNIT_PACKAGES = $$(go list ./... | grep -v /test/)
# Runs the given packages, which start clusters. The real controllers there have races of their own, so
# a test that fails is listed with its output, and runs once more. RERUNS=0 turns that off.
RERUNS ?= 1
cluster_tests = "$$($(FETCH) gotestsum)" --rerun-fails=$(RERUNS) --rerun-fails-max-failures=10 --rerun-fails-run-root-test --rerun-fails-abort-on-data-race \
	--packages="$(1)" -- $(TEST_FLAGS) -p 1 -parallel 4

.PHONY: help
help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/syncgov
	$(GO_BUILD) -ldflags='-s -w' -o bin/syncgov ./cmd/syncgov

.PHONY: image
image: ## Build the image with Docker or Podman, as IMAGE
	$(CONTAINER_TOOL) build --tag $(IMAGE) .

.PHONY: demo
demo: build ## Show each failure and its cure on a local cluster; ARGOCD=1 uses real Argo CD
	@$(GO_BUILD) -o bin/demo ./test/demo
	@bin/demo $(if $(ARGOCD),-argocd)

.PHONY: sandbox
sandbox: build ## Leave a local cluster with syncgov running; ARGOCD=1 adds real Argo CD
	@$(GO_BUILD) -o bin/demo ./test/demo
	@bin/demo -sandbox $(if $(ARGOCD),-argocd)

.PHONY: test
test: ## Run the unit tests, and the integration tests on a real API server
	@$(FETCH) cluster helm3 promtool >/dev/null
	go test $(TEST_FLAGS) $(UNIT_PACKAGES) ./test/chart
	$(call cluster_tests,./test/integration ./test/twin)

.PHONY: unit
unit: ## Run the unit tests only, and print the share of statements that they cover
	@mkdir -p bin
	go test -count=1 -coverprofile=bin/unit.cover $(UNIT_PACKAGES)
	@awk 'NR > 1 && !/(apitest|clitest|ruletest)\// { all += $$2; if ($$3) hit += $$2 } END { printf "%.1f%% of statements\n", 100 * hit / all }' bin/unit.cover

.PHONY: e2e
e2e: ## Run the tests against real Argo CD, Flux, KEDA and others; try ARGOCD_VERSION=3.2 KUBERNETES_VERSION=1.30
	@$(FETCH) cluster argocd helm3 peers >/dev/null
	$(call cluster_tests,./test/e2e/...)

.PHONY: fuzz
fuzz: ## Run each fuzz test for FUZZTIME (20s)
	@grep -rH --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test -run='^$$' -fuzz="^$$name\$$" -fuzztime=$(or $(FUZZTIME),20s) "$$(dirname "$$file")" || exit; \
	done

.PHONY: bench
bench: build ## Measure syncgov beside its alternatives; SCALE=small is the quick form
	@$(GO_BUILD) -o bin/bench ./test/bench
	@bin/bench -scale=$(SCALE) $(BENCH_FLAGS)

.PHONY: lint
lint: ## Run go vet, golangci-lint and helm lint
	export GOLANGCI_LINT_CACHE="$(LINT_CACHE)"; linter="$$($(FETCH) linter)"; \
	for module in . test/tools/redis; do (cd $$module && go vet ./... && "$$linter" run ./...) || exit; done
	"$$($(FETCH) helm)" lint --strict --quiet --kube-version 1.30.0 charts/syncgov

.PHONY: generate
generate: ## Rewrite the files that follow from the chart's values.yaml
	go test -vet=off ./test/chart -run 'TestValuesTable|TestValuesAdded' -update

.PHONY: verify
verify: ## Check that go.mod is tidy and the Dockerfile's build line works
	go mod tidy -diff
	.ci/build-as-docker

.PHONY: dist
dist: ## Build the release's binaries and chart into dist/
	rm -rf dist && mkdir dist
	for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do \
		os=$${target%/*} arch=$${target#*/}; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -ldflags='-s -w' -o dist/syncgov-$$os-$$arch$$(GOOS=$$os go env GOEXE) ./cmd/syncgov || exit; \
	done
	"$$($(FETCH) helm)" package charts/syncgov --destination dist
	cd dist && sha256sum syncgov-* > SHA256SUMS
