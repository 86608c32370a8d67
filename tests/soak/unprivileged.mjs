// Root is exempt from the limit on threads.
const NOBODY = 65534;

/** If this is root, starts the script again as another user, who can still read the checkout wherever it is. */
export function leaveRoot() {
  if (process.getuid() !== 0) return;
  const user = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  const reading = ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"];
  process.execve("/usr/bin/setpriv", ["setpriv", ...user, ...reading, ...process.argv], process.env);
}
