// The guide quotes the templates, which the other tests here build and run.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";

const ROOT = join(import.meta.dirname, "../..");
const unindented = (file) => readFileSync(join(ROOT, file), "utf8").replace(/^ +/gm, "");

it("every block of C++, CMake and YAML in the guide is in a template", () => {
  const templates = globSync("sdk/templates/*/*", { cwd: ROOT }).map(unindented);
  const blocks = [...unindented("docs/writing-plugins.md").matchAll(/^```(\w+)\n([^]*?)^```$/gm)];
  const quotes = blocks.filter(([, language]) => language !== "sh").map(([, , code]) => code);
  assert.notEqual(quotes.length, 0);
  const strays = quotes.filter((code) => !templates.some((template) => template.includes(code)));
  assert.deepEqual(strays, []);
});
