#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

need_packages build bench
need_node
build_product
heading "Measuring"
exec node tests/bench/run.js "$@"
