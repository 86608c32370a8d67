# shellcheck shell=bash
# What every command needs. The commands run from the repository's root.

heading() { printf '\n== %s\n' "$*" >&2; }

fail() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >&2
  fail "this failed: $*"
}

# Installs what is missing from the named lists in scripts/packages/.
need_packages() {
  local list package wanted=() missing=()
  for list in "$@"; do
    mapfile -t -O "${#wanted[@]}" wanted < <(grep -v -e '^#' -e '^$' "scripts/packages/$list.txt")
  done
  if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "dev: this is not Debian, so nothing is installed for you. You need the equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Abbrev}' "$package" 2>&1) == ?i\ * ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  heading "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo is missing. As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  # One unreachable source fails the update, although the others may have all that is needed.
  "${apt[@]}" update || echo "dev: going on with the package lists at hand." >&2
  quietly "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# build_product [PRESET]
# Builds all but the tests, or what the preset names. A build folder that is already configured keeps its settings.
# shellcheck disable=SC2120 # most callers want the default
build_product() {
  need_packages build
  heading "Building"
  [[ -f build/build.ninja ]] || quietly cmake --preset release -DTENON_BUILD_TESTS=OFF
  cmake --build --preset "${1:-product}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
