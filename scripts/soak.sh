#!/usr/bin/env bash
# Usage: ./dev soak [--tsan] [--short] [--calls N] [--clients N]
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

need_packages build
need_node
if [[ ${1:-} == --tsan ]]; then
  heading "Building with ThreadSanitizer"
  quietly cmake --preset tsan -DTENON_BUILD_TESTS=OFF
  cmake --build build-tsan --target tenon plugins/all
  heading "Soaking under ThreadSanitizer"
  TENON_BIN=build-tsan/bin/tenon exec node tests/soak/run.mjs --short --sanitized "${@:2}"
fi
build_product
heading "Soaking"
TENON_BIN=build/bin/tenon exec node tests/soak/run.mjs "$@"
