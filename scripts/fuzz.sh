#!/usr/bin/env bash
# Runs the named fuzz targets, or all of them, one after another. One that fails doesn't stop the others.
set -euo pipefail
source scripts/lib/common.sh

readonly inputs=tests/fuzz/inputs work=build-fuzz/work

seconds=20
if [[ ${1:-} == --seconds ]]; then
  [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || fail "--seconds needs a whole number above 0"
  seconds=$2
  shift 2
fi
all_targets=("$inputs"/*/)
all_targets=("${all_targets[@]%/}")
all_targets=("${all_targets[@]##*/}")
(($#)) || set -- "${all_targets[@]}"
for target in "$@"; do
  [[ " ${all_targets[*]} " == *" $target "* ]] || fail "there is no target \"$target\". The targets are: ${all_targets[*]}"
done

need_packages build test fuzz
quietly cmake --preset fuzz
heading "Building with libFuzzer"
cmake --build --preset fuzz

# The words that the parsers look for are the short string literals of the product.
mkdir -p "$work/tmp"
grep --recursive --no-filename --only-matching --extended-regexp --include '*.[ch]pp' \
  '"[[:alnum:]_$/.:=-]{2,48}"' core lib sdk plugins app | sort -u >"$work/dictionary"

fuzz() {
  local log=$work/$1.log
  mkdir -p "$work/$1"
  if TENON_FUZZ_TARGET=$1 TMPDIR=$PWD/$work/tmp UBSAN_OPTIONS=print_stacktrace=1 build-fuzz/bin/tenon-fuzz \
    -max_total_time="$seconds" -max_len=4096 -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=256 \
    -dict="$work/dictionary" -artifact_prefix="$work/$1-" "$work/$1" "$inputs/$1" &>"$log"; then
    printf '%-14s %s\n' "$1" "$(grep '^Done' "$log")"
  else
    printf '%-14s FAILED, see %s\n' "$1" "$log"
    grep --text --extended-regexp 'does not hold|runtime error|^SUMMARY|^  what|Test unit written' "$log"
    return 1
  fi
}

heading "Fuzzing each target for $seconds s"
failed=()
for target in "$@"; do
  fuzz "$target" || failed+=("$target")
done
((${#failed[@]} == 0)) || fail "these targets found something: ${failed[*]}"
