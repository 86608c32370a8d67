#!/usr/bin/env bash
# Holds today's build against the first release. See docs/compatibility.md.
# Usage: ./dev compat [--freeze | NODE TEST OPTIONS]
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh
source scripts/lib/release.sh

readonly example_plugins=(host-info token-command unix-socket websocket)

# cmake_quickly SOURCE BUILD [OPTION...]: unoptimised, and each target as one file.
cmake_quickly() {
  quietly cmake -S "$1" -B "$2" -G Ninja -C tests/package/quick-build.cmake "${@:3}"
  quietly cmake --build "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# Installs the release in $release, with its example program and plugins. A build that was interrupted goes on.
build_release() {
  heading "Building release ${release_commit:0:7} in $release"
  local work=$release/work plugin compiler
  extract_release "$work/source"
  cmake_quickly "$work/source" "$work/build" -DTENON_BUILD_TESTS=OFF -DTENON_BUILD_EXAMPLES=OFF
  quietly cmake --install "$work/build" --prefix "$release"

  cmake_quickly "$work/source/examples/embedding" "$work/embedding" -DCMAKE_PREFIX_PATH="$release" -DCMAKE_SKIP_RPATH=ON
  cp "$work/embedding/embedding" "$release/bin"
  for plugin in "${example_plugins[@]}"; do
    # As in the SDK's tests, one plugin comes from another compiler than Tenon.
    if [[ $plugin == unix-socket ]]; then compiler=clang++-16; else compiler=c++; fi
    CXX=$compiler cmake_quickly "$work/source/examples/plugins/$plugin" "$work/$plugin" -DCMAKE_PREFIX_PATH="$release"
    mkdir -p "$release/examples/sdk.example.$plugin"
    cp --recursive "$work/$plugin/plugins" "$release/examples/sdk.example.$plugin"
  done
  rm -rf "$work"
  touch "$release/complete"
}

need_packages build compat
need_node
[[ -n ${TENON_BIN:-} ]] || build_product
TENON_BIN=$(realpath "${TENON_BIN:-build/bin/tenon}")
export TENON_BIN

tests=(tests/compatibility/release/{abi,commands,grants}.test.mjs)
if [[ -f $release/complete ]] || has_release_commit; then
  [[ -f $release/complete ]] || build_release
  export TENON_RELEASE=$release EXAMPLE_BUILDS=$release/examples
  tests+=(tests/compatibility/release/{programs,state}.test.mjs)
  for plugin in "${example_plugins[@]}"; do tests+=("tests/sdk/examples/$plugin.test.mjs"); done
else
  [[ ${1:-} != --freeze ]] || fail "--freeze needs commit ${release_commit:0:7}. Run: git fetch --unshallow"
  echo "dev: this clone lacks commit ${release_commit:0:7}, so only its frozen description is checked, and none of its programs run." >&2
fi

if [[ ${1:-} == --freeze ]]; then
  heading "Writing tests/compatibility/release/frozen"
  TENON_FREEZE=1 exec node --test --test-name-pattern 'describes the release' "${tests[@]:0:3}"
fi
heading "Comparing $TENON_BIN with release ${release_commit:0:7}"
exec node --test --test-concurrency 2 "$@" "${tests[@]}"
