#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

configure_with_tests asan
heading "Building with ASan and UBSan"
cmake --build --preset asan
heading "Testing with ASan and UBSan"
ctest --preset asan "$@"
