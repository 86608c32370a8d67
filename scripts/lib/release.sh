# shellcheck shell=bash
# The first release, which today's build is compared with.

readonly release_commit=950c04f9588a9c525902e3225b8932765f35ee8b
# Where its builds are kept.
release=$(realpath --canonicalize-missing "${TENON_COMPAT_CACHE:-.cache}/release-${release_commit:0:7}")
# shellcheck disable=SC2034 # the callers use it
readonly release

# A shallow clone lacks it.
has_release_commit() { git cat-file -e "$release_commit^{tree}" 2>/dev/null; }

# extract_release FOLDER
extract_release() {
  mkdir -p "$1"
  git archive "$release_commit" | tar --extract --directory "$1"
}
