#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

configure_with_tests release
heading "Building"
cmake --build --preset release
heading "Testing"
ctest --preset release "$@"
