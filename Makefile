# Tools are installed outside the checkout, beside the test services.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/runnel
VENV := $(CACHE)/venv
GOLANGCI_VERSION := v2.16.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NODE_MODULES := node_modules/.package-lock.json
PYTHON_SOURCE = $(shell find pkg test/analysis test/bench test/differential -name '*.py' -not -path '*/testdata/*')

# One setting throughout, so that the build, the tests and the linter share compiled packages.
export CGO_ENABLED := 0

.PHONY: help build release test test-designer lint python ui lint-ui
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/runnel
	go build -o bin/runnel ./cmd/runnel

release: ## Build the archives for every system into dist/; it needs GoReleaser 2
	goreleaser release --snapshot --clean

test: python build $(NODE_MODULES) ## Install and start the services, and run every test
	test/services up
	eval "$$(test/services env)" && RUNNEL_TEST_REQUIRE=1 RUNNEL_TEST_PYTHON=$(VENV)/bin/python go test -count=1 -timeout 15m ./...
	eval "$$(test/services env)" && RUNNEL_TEST_REQUIRE=1 npm test --workspace test/browser
	$(MAKE) test-designer
	@echo "The services are still up; stop them with: test/services down"

test-designer: build $(NODE_MODULES) ## Test the designer in Chromium; it needs no service
	npm run test-designer --workspace test/browser

lint: python $(GOLANGCI) lint-ui ## Lint and type-check all code
	$(GOLANGCI) run ./...
	go mod tidy -diff
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy $(PYTHON_SOURCE)

ui: $(NODE_MODULES) ## Rebuild ui/dist and the API's client, which are committed
	npm run build --workspace ui

lint-ui: $(NODE_MODULES)
	npm run lint
	npm run client --workspace ui -- --check
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && npx --workspace ui vite build --logLevel warn --emptyOutDir --outDir "$$fresh" && \
		{ diff -rq "$$fresh" ui/dist || { echo "ui/dist is out of date; run: make ui"; exit 1; }; }

$(NODE_MODULES): package-lock.json
	npm ci --ignore-scripts

python:
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement test/requirements.txt

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
