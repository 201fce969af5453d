PROVISION := go run ./internal/testenv/provision
PYTHON_SOURCES := internal/testenv/pyiceberg_driver.py
SCRIPTS := $(wildcard internal/report/assets/*.js)

.PHONY: build test test-engines lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/lab ./cmd/lab

# -count=1: Go's test cache cannot see the servers, so it would replay a skip after they are installed.
test:
	$(PROVISION) servers
	go test -race -count=1 -timeout 60m ./...; status=$$?; $(PROVISION) report && exit $$status

# Without -race, since the time goes into Java and Python. With CI=true, only DuckDB and a real Polaris may be missing.
test-engines:
	$(PROVISION) servers
	$(PROVISION) engines
	go test -tags engines -count=1 -timeout 30m -v -run '^TestEngines' ./cmd/lab

lint:
	go vet -tags engines ./...
	linter=$$($(PROVISION) linter) && "$$linter" run --build-tags engines ./...
	python=$$($(PROVISION) python) && \
		"$$python" -m ruff check --no-cache $(PYTHON_SOURCES) && \
		"$$python" -m ruff format --no-cache --diff $(PYTHON_SOURCES) && \
		"$$python" -m mypy --strict --ignore-missing-imports --cache-dir /dev/null $(PYTHON_SOURCES)
	checkers=$$($(PROVISION) scripts) && \
		"$$checkers/node_modules/.bin/eslint" --config "$$checkers/eslint.config.mjs" $(SCRIPTS) && \
		"$$checkers/node_modules/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2024 --lib es2024,dom $(SCRIPTS)

# Needs a real Polaris in the LAB_TEST_POLARIS variables. BENCH holds flags; BENCH=-h lists them.
.PHONY: bench
bench:
	go run ./internal/bench $(BENCH)
