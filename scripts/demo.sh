#!/usr/bin/env bash
# Takes the example server from a config entry to a tool call. Asks nothing, and keeps nothing.
set -euo pipefail
source scripts/lib/common.sh

step() { printf '\n# %s\n' "$*"; }

run() {
  printf '$ %s\n' "$*"
  "$@"
}

build_product demo
PATH=$PWD/build/bin:$PATH

scratch=$(mktemp -d -t tenon-demo.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset TENON_CONFIG
export XDG_CONFIG_HOME=$scratch/config XDG_STATE_HOME=$scratch/state XDG_DATA_HOME=$scratch/data
export XDG_CACHE_HOME=$scratch/cache XDG_RUNTIME_DIR=$scratch

config=config/tenon/config.yaml
mkdir -p "$(dirname "$config")"
cat >"$config" <<'YAML'
servers:
  example:
    command: tenon-echo-server
    description: the server in examples/echo-server
YAML

step "A config with one server, in a scratch folder. Your own config and state are left alone."
run cat "$config"
run tenon list

step "Nothing starts until it is trusted. This screen shows all that decides what would run."
run tenon show example

step "At a terminal you would answer that screen. A script pins its fingerprint in the config."
[[ $(tenon show example --json) =~ \"fingerprint\":\ *(\"[^\"]+\") ]] || fail "tenon show gave no fingerprint."
echo "trusted: [${BASH_REMATCH[1]}]" >>"$config"
run tail -n 1 "$config"
run tenon list

step "The core knows no transport. Each is a plugin, loaded on first use, as this one is."
run tenon plugins show stdio

step "The server's tools, and two calls. The tool's schema makes numbers of a and b."
run tenon tools
run tenon call example:add a=2 b=40
LD_DEBUG=files LD_DEBUG_OUTPUT=$scratch/linker run tenon call example:echo text=hello

step "What the dynamic linker says was loaded on demand during that last call:"
sed -n 's/.*file=\(.*\) \[[0-9]*\]; *dynamically loaded.*/\1/p' linker.* | grep /tenon/plugins/

step "Next: './dev build' adds the plugins for HTTP, sign-in and A2A, and docs/tutorial.md connects an agent."
