SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
export BIN := $(CURDIR)/.bin

GENERATORS := $(addprefix .bin/,controller-gen crdgen applyconfiguration-gen client-gen lister-gen informer-gen crd-ref-docs)
# Packages whose own code runs goroutines.
CONCURRENT := ./pkg/strictfake/... ./pkg/fastclient/... ./pkg/baremetal/... ./pkg/rollout/... ./internal/controller/... ./examples/nodepool/... ./examples/baremetal/...

.PHONY: help assets demo demo-baremetal test test-race generate verify lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

assets: ## Get etcd, kube-apiserver, kube-controller-manager and Karpenter into .bin, once
	@hack/assets.sh

demo: assets ## Show the SDK on a throwaway control plane
	@go build -o .bin/ ./examples/quickstart ./hack/demo
	@.bin/quickstart
	@.bin/demo nodepool

demo-baremetal: assets ## Show one bare metal order going from placed to gone
	@go build -o .bin/ ./hack/demo
	@.bin/demo baremetal

test: assets ## Run every test, the real-server ones included
	go test -parallel 16 -timeout 40m ./...

test-race: assets ## Run the concurrent packages under the race detector (needs a C compiler)
	go test -race -parallel 16 -timeout 40m $(CONCURRENT)

generate: $(GENERATORS) ## Rewrite the generated files
	@hack/generate.sh

verify: $(GENERATORS) ## Check that generated files are current and modules tidy
	@hack/verify.sh

lint: .bin/golangci-lint ## Run go vet and golangci-lint
	go vet ./...
	.bin/golangci-lint run ./...
	cd hack/tools && go vet ./... && ../../.bin/golangci-lint run ./...

.bin/golangci-lint: hack/lint/go.mod
	@echo "building golangci-lint (a few minutes, once)"
	@go -C hack/lint build -o $(BIN)/ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	@touch $@

.bin/crdgen: hack/tools/go.mod hack/tools/crdgen/main.go
	@echo "building crdgen"
	@go -C hack/tools build -o $(BIN)/ -ldflags "-X sigs.k8s.io/controller-tools/pkg/version.version=$$(go -C hack/tools list -m -f '{{.Version}}' sigs.k8s.io/controller-tools)" ./crdgen
	@touch $@

.bin/%: hack/tools/go.mod
	@echo "building $*"
	@go -C hack/tools build -o $(BIN)/ $$(go -C hack/tools list tool | grep '/$*$$')
	@touch $@
