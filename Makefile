SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
export VERSION ?= v0.1.0
export BIN := $(CURDIR)/.bin
# The Kubernetes minor of the test server: 1.34, from conda-forge, or 1.37, built from source. KUBEBUILDER_ASSETS overrides it.
export K8S_SERVER ?= $(if $(shell command -v micromamba),1.34,1.37)
REAL := -tags realserver
# The tests mostly wait, so more of them run at once than there are cores. make lint runs go vet.
ON_FAKES := -vet=off -p 4 -parallel 16 -timeout 40m
# These start first, so that no core is idle at the end.
SLOWEST := ./pkg/controllers/... ./pkg/plan ./cmd/ironpool
# A controller's tests then run a dozen servers, and two such packages at once starve each other.
ON_SERVERS := -vet=off -p 1 -parallel 16 -timeout 40m

GENERATORS := $(addprefix .bin/,controller-gen crdgen applyconfiguration-gen client-gen lister-gen informer-gen crd-ref-docs)
# Packages whose own code runs goroutines.
CONCURRENT := ./pkg/strictfake/... ./pkg/fakecluster/... ./internal/sdk/fastcodec/... ./pkg/operator/... ./pkg/baremetal/... ./internal/fleet/controller/...
# The race detector makes the controllers' tests several times slower, so it gets those that have the most going on at once.
RACY_CONTROLLERS := -run 'TestFulfilment/ours|TestAdoption|TestDerivedClasses|TestWithRealKarpenter|TestOneControllerWorksOnACluster' ./pkg/controllers/...

.PHONY: help assets demo demo-baremetal test-quick test test-real test-shake test-race test-race-controllers test-random test-images test-suites test-examples test-gitops test-tools test-outside test-minor bench dist release-branch release-check image generate verify lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

assets: ## Get etcd, kube-apiserver and kube-controller-manager into .bin, once
	@hack/assets.sh

demo: assets ## Show the SDK on a throwaway control plane
	@go build -o .bin/ ./examples/quickstart ./hack/demo
	@.bin/quickstart
	@.bin/demo nodepool

demo-baremetal: assets ## Show one bare metal order going from placed to gone
	@go build -o .bin/ ./hack/demo
	@.bin/demo baremetal

test-quick: ## Run the tests that need no binary, as plain go test ./... does
	go test ./...

test: assets ## Run the tests: most on the fake cluster, and those that need one on a real server of the version in K8S_SERVER
	GOGC=400 go test $(REAL) $(ON_FAKES) $(SLOWEST) ./...

test-real: assets ## Run every test on a real server, and the upgrades from older releases
	IRONPOOL_ALL_REAL=1 GOGC=400 go test $(REAL) $(ON_SERVERS) ./...

test-shake: ## Test shake on planted bugs, and run the controllers under each crash, lost reply and stale cache
	GOGC=400 go test -timeout 40m ./pkg/fakecluster/shake
	GOGC=400 go test -timeout 40m -run 'TestShaken|TestTheRoles?Ha(s|ve)WhatIsNeeded' ./pkg/controllers/...

test-race: ## Run the concurrent packages under the race detector (needs a C compiler)
	go test -race -timeout 40m -skip 'TestEachFlaw|TestEachVerdict|TestManyDifferentReads|TestARunWhoseClock' $(CONCURRENT)

test-race-controllers: assets ## Run the busiest tests of the controllers under the race detector
	IRONPOOL_ALL_REAL=1 go test $(REAL) -race $(ON_SERVERS) $(RACY_CONTROLLERS)

test-random: assets ## Compare the fakes with the real server on 12,000 random calls, every mutation of the built-in kinds and 65 stories of workloads
	go test $(REAL) -timeout 40m ./pkg/strictfake -run TestRandomCalls -count 1 -calls 12000
	go test $(REAL) ./pkg/fakecluster -run 'TestMutated|TestWorkloadsSettle' -count 1 -v -mutations 0 -stories 20

test-images: assets ## Build the images, and run their programs under the shipped rights and arguments
	go test $(REAL),images -timeout 40m ./test/release -run TestImages -count 1

test-suites: ## Run controller-runtime's and Karpenter's own envtest suites against the fake cluster
	@hack/suites.sh

test-examples: ## Copy each example into a module of its own, and test it there
	@hack/examples.sh

test-gitops: ## Test the alert rules and the health checks of examples/gitops (needs promtool and lua)
	promtool test rules hack/testdata/gitops/alerts_test.yaml
	lua hack/testdata/gitops/health_test.lua

test-tools: assets .bin/helm-3 .bin/helm-4 ## Compare plans with what the real Helm 3, Helm 4 and kubectl then do (needs micromamba)
	IRONPOOL_ALL_REAL=1 go test $(REAL),tools -parallel 9 -timeout 40m ./cmd/ironpool -run TestPlanSaysWhatTheRealToolsDo -count 1

test-outside: assets dist ## Use the SDK from a new module, by replace, by git URL and by module zip
	@hack/outside.sh

test-minor: assets ## Test the line for Kubernetes 0.36, and use it from a module on that minor, which may change no version
	@hack/dist-minor.sh 0.36 $(VERSION)
	@hack/outside-minor.sh $(VERSION)-k8s.36

bench: assets ## Measure informers, the strict fake, the node pool controller, a plan and the manifest reader
	go test $(REAL) -timeout 40m -run '^$$' -bench 'Replayed|RealServer|FakeCommand|FakeInProcess' -benchtime 1x ./internal/sdk/fastcodec
	go test $(REAL) -run '^$$' -bench Lookup ./internal/sdk/fastcodec
	go test $(REAL) -run '^$$' -bench 'Ready|Agreement' -benchtime 1x ./pkg/strictfake
	go test $(REAL) -run '^$$' -bench BesideEnvtest -benchtime 1x ./pkg/fakecluster
	go test $(REAL) -run '^$$' -bench CostOf -benchtime 1x ./pkg/fakecluster
	go test $(REAL) -run '^$$' -bench Cycle ./pkg/strictfake
	go test $(REAL) -run '^$$' -bench Converge -benchtime 1x ./pkg/controllers/nodepool
	go test $(REAL) -run '^$$' -bench Plan -benchtime 3x ./cmd/ironpool
	go test $(REAL) -run '^$$' -bench Read ./pkg/manifest

release-check: ## Run the checks that are too slow for CI, once before a release
	$(MAKE) test-real test-random K8S_SERVER=1.37
	$(MAKE) test-race test-race-controllers test-minor test-suites test-outside test-images test-gitops test-tools demo demo-baremetal

dist: ## Write HEAD as a module zip to dist/, which works as a GOPROXY; set VERSION to name it, and K8S=0.36 for that minor
ifeq ($(filter-out 0.37,$(K8S)),)
	go -C hack/tools run ./dist $(CURDIR) $(VERSION)
else
	@hack/dist-minor.sh $(K8S) $(VERSION)
endif

release-branch: ## Write or update the local branch release-k8s-0.36, from HEAD
	@hack/dist-minor.sh 0.36 $(VERSION)
	@hack/branch-minor.sh 0.36

image: ## Write an OCI archive of each controller to dist/; set VERSION to tag them
	@hack/image.sh dist $(VERSION)

generate: $(GENERATORS) ## Rewrite the generated files
	@hack/generate.sh

verify: $(GENERATORS) ## Check that generated files are current and go.mod files tidy
	@hack/verify.sh

lint: .bin/golangci-lint ## Run go vet and golangci-lint
	go vet ./...
	go vet $(REAL),images,tools ./...
	.bin/golangci-lint run --build-tags realserver,images,tools ./...
	.bin/golangci-lint run ./internal/testing/testplane ./pkg/controllers/... ./pkg/fakecluster/shake
	cd hack/tools && go vet ./... && ../../.bin/golangci-lint run ./...
	cd hack/image && go vet ./... && ../../.bin/golangci-lint run ./...

.bin/golangci-lint: hack/lint/go.mod
	@echo "building golangci-lint (a few minutes, once)"
	@go -C hack/lint build -o $(BIN)/ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	@touch $@

.bin/helm-%:
	micromamba create --yes --quiet --prefix $(BIN)/helm-$* --override-channels --channel conda-forge kubernetes-helm=$* kubernetes-client=1.34

.bin/crdgen: hack/tools/go.mod hack/tools/crdgen/main.go
	@echo "building crdgen"
	@go -C hack/tools build -o $(BIN)/ -ldflags "-X sigs.k8s.io/controller-tools/pkg/version.version=$$(go -C hack/tools list -m -f '{{.Version}}' sigs.k8s.io/controller-tools)" ./crdgen
	@touch $@

.bin/%: hack/tools/go.mod
	@echo "building $*"
	@go -C hack/tools build -o $(BIN)/ $$(go -C hack/tools list tool | grep '/$*$$')
	@touch $@
