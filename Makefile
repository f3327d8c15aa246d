# Needs only python3 and make. docs/development.md describes each target.

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help dev test lint build build-local bench soak sam-local pins

include requirements/uv.mk

export SAM_CLI_TELEMETRY := 0
# Tests start many Pythons, and each would otherwise compile the SDKs again.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
SAM := .tools/sam/bin/sam
RUNTIME := .tools/runtime/.installed
INSTALL := $(UV) pip install --quiet --python .venv --constraints requirements/dev.txt

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1|/p' Makefile | awk -F '|' '{printf "%-18s%s\n", $$1, $$2}'

dev: .venv/.playground ## Run Deskmate on this machine, with a small Slack in the browser
	$(BIN)/deskmate dev $(ARGS)

test: lint build build-local $(RUNTIME) ## Run every check
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

lint: .venv/.checks $(SAM) ## Check style, types, imports and the template
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint template.yaml
	$(SAM) validate --lint --region us-east-1

build: $(SAM) ## Build the stack for AWS, in .aws-sam/build
	$(SAM) build

build-local: $(SAM) ## Build the stack for this machine's processor, in .aws-sam/local
	LAYER_ARCH=$(subst arm64,aarch64,$(shell uname -m)) $(SAM) build --build-dir .aws-sam/local

bench: .venv/.checks build-local $(RUNTIME) .aws-sam/baseline ## Time a turn and count its calls
	$(BIN)/python -m benchmarks $(ARGS)

# SAM's default builder looks for python3.13 and its pip on PATH.
.aws-sam/baseline: $(wildcard benchmarks/baseline/*.*) | $(SAM)
	$(UV) venv --quiet --clear --seed --python "$(LAMBDA_PYTHON)" .tools/baseline
	PATH="$(CURDIR)/.tools/baseline/bin:$$PATH" $(SAM) build --template benchmarks/baseline/template.yaml \
		--build-dir $@

soak: .venv/.checks ## Break every outside call in turn, then flip Slack's open points
	$(BIN)/python -m tests.soak $(ARGS)
	for switches in all custom_status history_capped dm_roots_have_thread_ts; do \
		$(BIN)/pytest tests/scenarios --numprocesses auto --flip=$$switches || exit; done

sam-local: .venv/.playground build-local ## Like dev, with the built functions in Docker
	$(BIN)/python -m deskmate.playground.sam_local $(SAM) .aws-sam/local

PIN := $(UV) pip compile --quiet --no-header --no-annotate $(ARGS)
PIN_TOOLS := $(PIN) --universal --python-version 3.11
PIN_LAYER := $(PIN) --python-version 3.13 --python-platform aarch64-manylinux_2_34 \
	--constraints requirements/dev.txt

pins: $(UV) ## Pin new dependencies; with ARGS=--upgrade, move every pin to the newest version
	$(PIN_TOOLS) pyproject.toml --all-extras --group dev --output-file requirements/dev.txt
	for name in uv sam runtime; do \
		$(PIN_TOOLS) requirements/$$name.in --output-file requirements/$$name.txt || exit; done
	$(PIN_LAYER) layers/small.in --output-file layers/small.txt
	$(PIN_LAYER) layers/large.in --output-file layers/large.txt \
		$$(sed 's/==.*//; s/^/--no-emit-package /' layers/small.txt)

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --allow-existing .venv

.venv/.playground: pyproject.toml requirements/dev.txt | $(UV) $(BIN)/python
	$(INSTALL) --editable '.[playground]'
	touch $@

.venv/.checks: .venv/.playground
	$(INSTALL) --group dev
	touch $@

# SAM has an environment of its own, because it needs older versions of boto3 and cfn-lint.
$(SAM): requirements/sam.txt | $(UV)
	$(UV) venv --quiet --clear .tools/sam
	$(UV) pip install --quiet --compile-bytecode --python .tools/sam -r $<
	touch $@

# What Lambda provides and nothing more, so that a library missing from a layer fails a test.
$(RUNTIME): requirements/runtime.txt | $(UV)
	$(UV) venv --quiet --clear --python "$(LAMBDA_PYTHON)" .tools/runtime
	$(UV) pip install --quiet --python .tools/runtime -r $<
	touch $@
