#!/usr/bin/env bash
# Makes the packages. With --check, also builds the last commit from a git URL in both ways, and uses the results.
set -euo pipefail
source scripts/lib/common.sh
source scripts/lib/node.sh

[[ $* == "" || $* == --check ]] || fail "usage: ./dev package [--check]"
umask 022 # The packages keep the modes of their folders.

need_packages package
build_product
cmake --build build --target tenon_manuals

heading "Packaging"
rm -rf build/packages
quietly cpack --config build/CPackConfig.cmake
rm -r build/packages/_CPack_Packages
ls -1 build/packages/*

(($#)) || exit 0
need_packages test
need_node
export ECHO_SERVER=$PWD/build/bin/tenon-echo-server GIT_URL=file://$PWD
heading "Checking a clone, built and installed"
tests/package/try.sh clone
heading "Checking FetchContent"
node --test tests/package/fetch-content.test.mjs
