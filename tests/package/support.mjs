import { execFile } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

export const CHECKOUT = join(import.meta.dirname, "../..");

/** The folders that Tenon is built from and in. The checkout's own path may be too short to look for, as /src is. */
export const BUILD_PATHS = ["app", "core", "plugins", "sdk"]
  .map((folder) => join(CHECKOUT, folder))
  .concat(process.env.BUILD ?? join(CHECKOUT, "build"));

/** What a program prints. Unlike the sandbox's children, it has all the time that a build needs. */
export async function output(program, args, options = {}) {
  try {
    return (await promisify(execFile)(program, args, { maxBuffer: Infinity, ...options })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export const linesOf = (text) => text.split("\n").filter(Boolean);

/** Copies the example server out of the build tree, and gives its entry. */
export function echoServer(box) {
  const command = join(box.folder("../servers"), "echo-server");
  cpSync(process.env.ECHO_SERVER, command);
  return { command };
}
