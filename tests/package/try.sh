#!/usr/bin/env bash
# Gets Tenon in one of three ways, far from the checkout, and runs installed.test.mjs on it.
set -euo pipefail

scratch=$(mktemp -d -t tenon-package.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

from_deb() {
  dpkg-deb --extract "$PACKAGES"/*.deb "$scratch"
  prefix=$scratch/usr
}

from_archive() {
  tar --extract --file "$PACKAGES"/*.tar.gz --directory "$scratch"
  prefix="$scratch/moved here"
  mv "$scratch"/tenon-* "$prefix"
}

from_clone() {
  prefix=$scratch/prefix
  git clone --quiet "$GIT_URL" "$scratch/clone"
  cmake -S "$scratch/clone" -B "$scratch/clone/build" -G Ninja -C "$(dirname "$0")/quick-build.cmake" \
    -DTENON_BUILD_TESTS=OFF
  cmake --build "$scratch/clone/build"
  cmake --install "$scratch/clone/build" --prefix "$prefix"
  rm -rf "$scratch/clone"
}

"from_$1"
TENON_BIN=$prefix/bin/tenon "${NODE:-node}" --test "$(dirname "$0")/installed.test.mjs"
