// The library's symbols, and the layout of every type in the installed headers, as abigail reads them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { Sandbox } from "../../interop/support/sandbox.mjs";
import { Corpus } from "./abigail.mjs";
import { keepFacts } from "./builds.mjs";

const run = (command, args) => execFileSync(command, args, { encoding: "utf8", maxBuffer: Infinity });

/** The folders that find_package(Tenon) gives a program, less RapidJSON's. */
function includeFolders(build) {
  const targets = readFileSync(join(build, "lib/cmake/Tenon/TenonTargets.cmake"), "utf8").replaceAll("${_IMPORT_PREFIX}", build);
  const folders = [...targets.matchAll(/INTERFACE_INCLUDE_DIRECTORIES "(.*)"/g)].flatMap(([, list]) => list.split(";"));
  return [...new Set(folders)].filter((folder) => existsSync(join(folder, "tenon")) && !existsSync(join(folder, "rapidjson")));
}

const headersIn = (folder) =>
  readdirSync(join(folder, "tenon"), { recursive: true })
    .filter((name) => /\.h(pp)?$/.test(name))
    .map((name) => ({ name: `tenon/${name}`, text: readFileSync(join(folder, "tenon", name), "utf8") }));

/** A symbol's name holds the types of its parameters, but not of its result. `Overload` lets the compiler say that. */
const OVERLOAD = `
template <class Result> struct Returns {};
template <class Signature> struct Overload;
template <class... P> struct Overload<void(P...)> {
  template <class R> static Returns<R> of(R (*)(P...));
  template <class R, class C> static Returns<R> of(R (C::*)(P...));
};
template <class... P> struct Overload<void(P...) const> {
  template <class R, class C> static Returns<R> of(R (C::*)(P...) const);
};`;

/** A member for `struct Results`, named as the symbol. Constructors and destructors have no result, and so no member. */
function resultMember(symbol) {
  const [, name, parameters] = symbol.readable.match(/^(.*?(?:operator\(\))?)(\(.*)$/) ?? [];
  if (!name || /\b(\w+)::~?\1$/.test(name)) return "";
  return `decltype(Overload<void${parameters}>::of(&${name})) ${symbol.name};`;
}

function symbolsOf(library) {
  const names = library.symbols.map(({ name }) => name);
  const readable = run("c++filt", names).replaceAll("[abi:cxx11]", "").split("\n");
  return library.symbols.map((symbol, index) => ({ ...symbol, readable: readable[index] }));
}

/** A release build has no debug information, and inline types are not in the library. So one file includes them all. */
function compileHeaders(box, folders, headers, symbols) {
  const includes = headers.map(({ name }) => `#include <${name}>`).sort();
  const source = box.write("headers.cpp", [...includes, OVERLOAD, "struct Results {", ...symbols.map(resultMember), "} results;"].join("\n"));
  const everyType = ["-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always"];
  const flags = ["-std=c++20", "-shared", "-fPIC", "-fno-access-control", ...everyType, ...folders.map((folder) => `-I${folder}`)];
  run("g++", [...flags, source, "-o", box.path("headers.so")]);
  return new Corpus(run("abidw", ["--load-all-types", "--no-show-locs", box.path("headers.so")]));
}

/** A table of the C ABI starts with its size, and so may gain members at its end. Any other type stays as it is. */
function layoutFacts({ name, bytes, parts }) {
  const mayGrow = name.startsWith("tenon_") && parts[0]?.name === "size";
  if (mayGrow) return parts.map((part) => `member ${name}.${part.name}: ${part.text}`);
  return [`type ${name}: ${[`${bytes} bytes`, ...parts.map((part) => `${part.name} ${part.text}`)].join("; ")}`];
}

const macroFacts = ({ text }) => [...text.matchAll(/^#define (TENON_\w+) (\d\w*|".*?")/gm)].map(([, name, value]) => `macro ${name}: ${value}`);

keepFacts("abi.txt", (build, context) => {
  const box = new Sandbox();
  context.after(() => box.dispose());
  const library = new Corpus(run("abidw", [join(build, "lib/libtenon.so")]));
  const symbols = symbolsOf(library);
  const folders = includeFolders(build);
  const headers = folders.flatMap(headersIn);
  const types = compileHeaders(box, folders, headers, symbols);

  const results = new Map(types.layouts(/^Results$/)[0].parts.map(({ name, type }) => [name, type.replace(/^Returns<(.*?) ?>$/, " returns $1")]));
  const layouts = types.layouts(/^tenon(::|_)/);
  for (const known of ["tenon::HostOptions", "tenon::sdk::SseEvent", "tenon_transport"]) {
    assert.ok(layouts.some(({ name, parts }) => name === known && parts.length > 0), `abigail did not find ${known}`);
  }
  return [
    `library SONAME: ${library.soname}`,
    ...symbols.map(({ name, version }) => `symbol ${name}: ${version}${results.get(name) ?? ""}`),
    ...headers.map(({ name }) => `header ${name}: installed`),
    ...headers.flatMap(macroFacts),
    ...layouts.flatMap(layoutFacts),
    ...types.enumerators(/^(tenon::|TENON_)/).map(({ name, value }) => `enumerator ${name}: ${value}`),
  ];
});
