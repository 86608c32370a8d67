// A real shell on a pseudo-terminal, with Tenon's completion loaded.
import { dirname } from "node:path";

import { TENON } from "./sandbox.mjs";

const START_OF_LINE = "\u0001";

const STARTS = {
  bash: { command: "bash --norc -i", setUp: "source <(tenon completion bash)" },
  zsh: { command: "zsh -f -i", setUp: "bindkey -e; autoload compinit; compinit -uD; source <(tenon completion zsh)" },
  fish: { command: "fish -i", setUp: "tenon completion fish | source" },
};

export const SHELLS = Object.keys(STARTS);

export class Shell {
  #box;
  #terminal;
  #lines = 0;

  static async start(box, name) {
    const shell = new Shell(box, name);
    await shell.run(STARTS[name].setUp);
    return shell;
  }

  /** Puts tenon on PATH. Call it before a list is stored, as a server's environment is part of the cache's key. */
  static prepare(box) {
    box.script("../bin/record", `printf '%s\\0' "$@" > '${box.path("../words")}'`);
    box.env.PATH = `${dirname(TENON)}:${box.path("../bin")}:${box.env.PATH}`;
    box.folder(`${box.env.XDG_DATA_HOME}/fish/generated_completions`); // or fish reads every manual page
  }

  constructor(box, name) {
    this.#box = box;
    const command = `stty cols 200 rows 50; exec ${STARTS[name].command}`;
    const args = ["--quiet", "--flush", "--command", command, "/dev/null"];
    this.#terminal = box.spawn("script", args, { env: { SHELL: "/bin/sh", TERM: "xterm" } });
  }

  /** Types these keys and Enter, and waits until the line has run. */
  async run(keys) {
    const count = ++this.#lines;
    this.#terminal.type(`${keys}\rprintf 'line-%s\\n' ${count}\r`);
    await this.#terminal.sees(new RegExp(`line-${count}\\r`));
  }

  /** The words that tenon would get after these keys, in which a tab completes. */
  async words(keys) {
    this.#box.write("../words", "");
    await this.run(`tenon ${keys}${START_OF_LINE}record `);
    return this.#box.read("../words").split("\0").slice(1, -1);
  }

  get output() {
    return this.#terminal.output;
  }
}
