# shellcheck shell=bash
# Node.js, which runs the servers that the tests talk to, the benchmarks and the JavaScript linters.

readonly node_major=24
readonly node_home=$PWD/.cache/node

node_is_usable() {
  local version
  version=$(node --version 2>/dev/null) && [[ $version =~ ^v([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= node_major)) && command -v npm >/dev/null
}

install_node() {
  heading "Installing Node.js $node_major in .cache/node"
  rm -rf "$node_home"
  mkdir -p "$node_home/bin"
  local programs
  if command -v micromamba >/dev/null; then
    quietly micromamba create --yes --prefix "$node_home/conda" --override-channels --channel conda-forge \
      "nodejs=$node_major"
    programs=conda/bin
  else
    command -v npm >/dev/null || need_packages npm
    quietly npm install --prefix "$node_home/npm" --no-audit --no-fund "node@$node_major" npm@11
    programs=npm/node_modules/.bin
  fi
  # Only these go on PATH: conda's folder also has an openssl, which would hide the system's.
  ln -s "../$programs/"{node,npm,npx} "$node_home/bin"
}

# Puts a recent Node.js on PATH, and brings tests/node_modules in line with the lockfile.
need_node() {
  if ! node_is_usable; then
    PATH=$node_home/bin:$PATH node_is_usable || install_node
    PATH=$node_home/bin:$PATH
    node_is_usable || fail "Node.js $node_major could not be installed. Put it on PATH, with npm, and try again."
  fi

  local installed=tests/node_modules/.installed-lock.json
  cmp --silent tests/package-lock.json "$installed" && return
  heading "Installing the packages in tests/package-lock.json"
  quietly npm ci --prefix tests --no-audit --no-fund
  cp tests/package-lock.json "$installed"
}

# Configures a CMake preset with the tests included.
configure_with_tests() {
  need_packages build test
  need_node
  quietly cmake --preset "$1" -DTENON_NODE="$(command -v node)"
}
