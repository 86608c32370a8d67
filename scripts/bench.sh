#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

need_packages bench
configure_with_tests release
build_product
cmake --build --preset release --target tests/bench/all
heading "Measuring"
exec node tests/bench/run.js "$@"
