#!/usr/bin/env bash
# Prints the manual page of the given tenon program, from its own help.
set -euo pipefail
readonly tenon=$1

to_roff() { awk -v command="${1-}" -f "$(dirname "${BASH_SOURCE[0]}")/help-to-roff.awk"; }

# A command's name is the lower-case words that start its row.
command_names() { "$tenon" --help | sed -En '/^Commands:/,/^$/ s/^  ([a-z]+( [a-z]+)?).*/\1/p'; }

cat <<ROFF
.nr HY 0
.TH TENON 1 "" "$("$tenon" --version)" "User Commands"
.ad l
ROFF

"$tenon" --help | to_roff

echo '.SH COMMANDS'
command_names | while read -ra words; do
  "$tenon" "${words[@]}" --help | to_roff "${words[*]}"
done

cat <<'ROFF'
.SH FILES
.TP
.I ~/.config/tenon/config.yaml
Your config. A project's is \fItenon.yaml\fR.
.TP
.I ~/.local/state/tenon
Trust, the vault, logs and caches.
.TP
.I ~/.local/share/tenon/plugins
Your plugins.
.PP
XDG_CONFIG_HOME, XDG_STATE_HOME and XDG_DATA_HOME move these.
.SH SEE ALSO
The full documentation starts at \fIshare/doc/tenon/README.md\fR, under the prefix that Tenon is installed in.
ROFF
