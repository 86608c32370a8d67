// What is in the two packages, beyond what using them shows.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { it } from "node:test";

import { scenario } from "../interop/support/sandbox.mjs";
import { assertHas } from "../interop/support/text.mjs";
import { BUILD_PATHS, CHECKOUT, linesOf, output } from "./support.mjs";

const { PACKAGES } = process.env;
const [DEB] = globSync(join(PACKAGES, "*.deb"));
const [ARCHIVE] = globSync(join(PACKAGES, "*.tar.gz"));

scenario("both hold the same files, stripped and with no path of the build", async (box) => {
  await output("dpkg-deb", ["--extract", DEB, box.folder("deb")]);
  await output("tar", ["--extract", "--strip-components=1", "--file", ARCHIVE, "--directory", box.folder("archive")]);
  const names = (folder) => box.filesUnder(folder).map((file) => relative(box.path(folder), file)).sort();
  assert.deepEqual(names("deb/usr"), names("archive"));

  const files = box.filesUnder(".");
  const namesBuild = (file) => BUILD_PATHS.some((folder) => readFileSync(file).includes(`${folder}/`));
  assert.deepEqual(files.filter(namesBuild), []);

  const programs = linesOf(await output("file", ["--no-pad", ...files])).filter((line) => line.includes(": ELF "));
  assert.notEqual(programs.length, 0);
  assert.deepEqual(programs.filter((line) => !line.endsWith(", stripped")), []);
});

it("the docs name each library that the .deb depends on, for those who use the archive", async () => {
  const needed = (await output("dpkg-deb", ["--field", DEB, "Depends"])).split(",").map((one) => one.trim().split(" ")[0]);
  assert.ok(needed.some((name) => name.startsWith("libpoconetssl")), "What only a plugin links counts too");
  assertHas(readFileSync(join(CHECKOUT, "docs/install.md"), "utf8"), ...needed);
});
