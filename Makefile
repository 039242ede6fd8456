.DEFAULT_GOAL := help

# The versions under test. Kubernetes 1.30 comes from conda-forge only.
export KUBERNETES_VERSION ?= 1.34
export ARGOCD_VERSION ?= 3.6

VERSION := $(shell sed -n 's/^version: //p' charts/syncgov/Chart.yaml)
export IMAGE ?= syncgov:$(VERSION)
CONTAINER_TOOL ?= $(if $(shell command -v docker),docker,podman)
SCALE ?= full

# Everything but the race detector is compiled as a release is, and so shares one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
RACE := CGO_ENABLED=1

FETCH := go run ./test/fetch
BUILD_IMAGE := go run -C hack/image . -module="$(CURDIR)" -tag=$(VERSION)
# The linter caches findings with their paths, so two checkouts must not share a cache.
LINT_CACHE = $(HOME)/.cache/syncgov/lint-$(firstword $(shell pwd | cksum))
# `make lint` runs go vet.
TEST_FLAGS := -vet=off -count=1 -timeout=40m
CLUSTER_FLAGS := $(TEST_FLAGS) -p=1 -parallel=4
UNIT_PACKAGES = $$(go list ./... | grep -v /test/)
# Real controllers have races of their own, so a test against them that fails is listed, and runs once more.
RERUNS ?= 1
PEER_TEST := $(RACE) $(if $(filter 0,$(RERUNS)),go test,go run -race ./test/rerun) -race $(CLUSTER_FLAGS)

.PHONY: help
help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/syncgov
	go build -ldflags='-s -w' -o bin/syncgov ./cmd/syncgov

.PHONY: image
image: ## Build the image with Docker or Podman, as IMAGE
	$(CONTAINER_TOOL) build --tag $(IMAGE) .

.PHONY: image-archive
image-archive: ## Build the image with Go alone, as IMAGE, into bin/syncgov-image.tar; GOARCH picks the processor
	@mkdir -p bin
	@GOOS= GOARCH= $(BUILD_IMAGE) -arch=$(shell go env GOARCH) -archive="$(CURDIR)/bin/syncgov-image.tar" "$$IMAGE"

.PHONY: push
push: ## Build the image with Go alone for amd64 and arm64, and push it as IMAGE
	$(if $(filter file,$(origin IMAGE)),$(error Say where to push: make push IMAGE=registry.example.com/syncgov))
	@GOOS= GOARCH= $(BUILD_IMAGE) -push "$$IMAGE"

.PHONY: demo
demo: build ## Show each failure and its cure on a local cluster; ARGOCD=1 uses real Argo CD
	@go build -o bin/demo ./test/demo
	@bin/demo $(if $(ARGOCD),-argocd)

.PHONY: sandbox
sandbox: build ## Leave a local cluster with syncgov running; ARGOCD=1 adds real Argo CD, and NODE=1 a real node
	@go build -o bin/demo ./test/demo
	@bin/demo -sandbox $(if $(ARGOCD),-argocd) $(if $(NODE),-node)

.PHONY: test
test: ## Run the unit tests, and the integration tests on a real API server
	@$(FETCH) cluster helm3 promtool >/dev/null
	$(RACE) go test -race $(TEST_FLAGS) $(UNIT_PACKAGES)
	go test $(TEST_FLAGS) ./test/chart ./test/rerun
	go test -C hack/image $(TEST_FLAGS) ./...
	$(RACE) go test -race $(CLUSTER_FLAGS) ./test/integration ./test/twin

.PHONY: unit
unit: ## Run the unit tests only, and print the share of statements that they cover
	@mkdir -p bin
	go test -count=1 -coverprofile=bin/unit.cover $(UNIT_PACKAGES)
	@awk 'NR > 1 && !/(apitest|clitest|ruletest)\// { all += $$2; if ($$3) hit += $$2 } END { printf "%.1f%% of statements\n", 100 * hit / all }' bin/unit.cover

.PHONY: node
node: ## Run the tests with real pods; they need root, and skip without it
	@$(FETCH) cluster node argocd helm3 >/dev/null
	go test -v $(CLUSTER_FLAGS) ./test/node

.PHONY: e2e
e2e: ## Run the tests against real Argo CD; try ARGOCD_VERSION=3.2 KUBERNETES_VERSION=1.30
	@$(FETCH) cluster argocd helm3 >/dev/null
	$(PEER_TEST) $$(go list ./test/e2e/... | grep -v /peers)

.PHONY: peers
peers: ## Run the tests against real Flux, KEDA, Argo Rollouts and the Helm operator
	@$(FETCH) cluster argocd helm3 peers >/dev/null
	$(PEER_TEST) ./test/e2e/peers

.PHONY: nightly
nightly: peers ## Run what is too slow for each change: the peers, new twin seeds, the oldest versions, the benchmark
	$(MAKE) twin
	$(MAKE) e2e KUBERNETES_VERSION=1.30 ARGOCD_VERSION=3.2
	$(MAKE) bench SCALE=small

.PHONY: twin
twin: ## Run the twin test on new seeds
	@$(FETCH) cluster helm3 >/dev/null
	go test $(TEST_FLAGS) -timeout=0 ./test/twin -random -seeds=200

.PHONY: fuzz
fuzz: ## Run each fuzz test for FUZZTIME (20s)
	@grep -rH --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test -run='^$$' -fuzz="^$$name\$$" -fuzztime=$(or $(FUZZTIME),20s) "$$(dirname "$$file")" || exit; \
	done

.PHONY: bench
bench: build ## Measure syncgov beside its alternatives; SCALE=small is the quick form
	@go build -o bin/bench ./test/bench
	@bin/bench -scale=$(SCALE) $(BENCH_FLAGS)

.PHONY: lint
lint: ## Run go vet, golangci-lint, helm lint and actionlint
	export GOLANGCI_LINT_CACHE="$(LINT_CACHE)"; linter="$$($(FETCH) linter)"; \
	for module in . hack/image test/tools/redis; do (cd $$module && go vet ./... && "$$linter" run ./...) || exit; done
	"$$($(FETCH) helm)" lint --strict --quiet --kube-version 1.30.0 charts/syncgov
	"$$($(FETCH) actionlint)" .github/workflows/*.yaml

.PHONY: generate
generate: ## Rewrite the files that follow from the chart's values.yaml
	go test -vet=off ./test/chart -run 'TestValuesTable|TestValuesAdded' -update

.PHONY: verify
verify: image-archive ## Check that go.mod is tidy, and that the Dockerfile builds the archive's binary
	go mod tidy -diff
	go -C hack/image mod tidy -diff
	.ci/build-as-docker

.PHONY: dist
dist: ## Build a release's binaries, SBOM and chart into dist/; PUSHED is what `make push` printed
	hack/dist
