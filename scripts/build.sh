#!/usr/bin/env bash
set -euo pipefail
source scripts/lib/common.sh

build_product
echo "Built build/bin/tenon"
