# `sam build` runs these targets from the project's root, and names the ARTIFACTS_DIR to fill.

include requirements/uv.mk

# The stack runs on arm64. `make build-local` sets this to the machine's own architecture.
LAYER_ARCH ?= aarch64

TARGET = "$(ARTIFACTS_DIR)/python"

INSTALL = $(UV) pip install --quiet --no-deps --only-binary :all: --link-mode copy \
	--python "$(LAMBDA_PYTHON)" --python-platform $(LAYER_ARCH)-manylinux_2_34 --target $(TARGET)

# Lambda cannot write bytecode, so without this every cold start compiles every import.
# Unchecked, because zipping changes the timestamps that Python would compare.
COMPILE = $(UV) run --quiet --no-project --python "$(LAMBDA_PYTHON)" python -m compileall \
	-q -f -j 0 --invalidation-mode unchecked-hash -s $(TARGET) -p /opt/python $(TARGET)

# botocore looks through every service that it has a description of before it makes a client.
# The model's SDK decodes Bedrock's streams by its description.
AWS_SERVICES = bedrock-runtime dynamodb lambda secretsmanager sqs
DROP_OTHER_SERVICES = find $(TARGET) -path '*/botocore/data/*' -type d -prune \
	$(foreach service,$(AWS_SERVICES),! -name $(service)) -exec rm -rf {} +

.PHONY: build-AppLayer build-SmallLayer build-LargeLayer

build-SmallLayer: layers/small.txt
build-LargeLayer: layers/large.txt
build-SmallLayer build-LargeLayer: $(UV)
	$(INSTALL) -r $(filter %.txt,$^)
	rm -rf $(TARGET)/bin
	$(DROP_OTHER_SERVICES)
	$(COMPILE)

build-AppLayer: $(UV)
	mkdir -p $(TARGET)
	cp -R shared/deskmate $(TARGET)
	rm -rf $(TARGET)/deskmate/cli $(TARGET)/deskmate/playground
	find $(TARGET) -name __pycache__ -prune -exec rm -rf {} +
	$(COMPILE)
