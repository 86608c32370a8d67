#!/usr/bin/env bash
# Usage: [TENON_RELEASE_BIN=PROGRAM] ./dev bench [NAME...]
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh
source scripts/lib/release.sh

# The build of `./dev compat` is unoptimised, so its times would flatter today's.
readonly optimised=$release-optimised

build_optimised_release() {
  has_release_commit || fail "the benchmark 'release' needs commit ${release_commit:0:7}. Run: git fetch --unshallow"
  heading "Building release ${release_commit:0:7} in $optimised"
  local work=$optimised/work
  extract_release "$work/source"
  quietly cmake -S "$work/source" -B "$work/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DTENON_BUILD_TESTS=OFF -DTENON_BUILD_EXAMPLES=OFF
  cmake --build "$work/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  quietly cmake --install "$work/build" --prefix "$optimised"
  rm -rf "$work"
  touch "$optimised/complete"
}

need_packages bench
configure_with_tests release
build_product
cmake --build --preset release --target tests/bench/all
if [[ -z ${TENON_RELEASE_BIN:-} && ($# == 0 || " $* " == *" release "*) ]]; then
  [[ -f $optimised/complete ]] || build_optimised_release
  export TENON_RELEASE_BIN=$optimised/bin/tenon
fi
heading "Measuring"
exec node tests/bench/run.js "$@"
