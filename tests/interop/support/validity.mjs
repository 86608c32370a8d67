// Judges of what the gateway sends: MCP's own schemas, the TypeScript SDK 1.x, and the rules of model APIs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";

import * as sdk from "@modelcontextprotocol/sdk/types.js";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";

import { REVISIONS, STATELESS } from "./servers.mjs";

const CONFORMANCE = join(import.meta.dirname, "../../node_modules/@modelcontextprotocol/conformance/dist/index.js");

/** The official suite has the schemas of the last four revisions as literals in its bundle, oldest first. */
function officialSchemas() {
  const bundle = readFileSync(CONFORMANCE, "utf8");
  const schemas = [...bundle.matchAll(/\{\$schema:`[^`]+`,(?:definitions|\$defs):\{Annotations:/g)].map(({ index }) => {
    const token = /`(?:\\[^]|[^`\\])*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}]/g;
    token.lastIndex = index;
    let depth = 0;
    do depth += { "{": 1, "}": -1 }[token.exec(bundle)[0]] ?? 0;
    while (depth > 0);
    return runInNewContext(`JSON.stringify(${bundle.slice(index, token.lastIndex)})`);
  });
  assert.equal(schemas.length, REVISIONS.length - 1);
  // For what a server sends, the first revision is the second without audio.
  const first = JSON.parse(schemas[0]);
  first.definitions.AudioContent = false;
  return [first, ...schemas.map((text) => JSON.parse(text))];
}

const OFFICIAL = new Map(
  officialSchemas().map((schema, index) => {
    const formats = { byte: /^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/, uri: true, "uri-template": true };
    const ajv = new (schema.$defs ? Ajv2020 : Ajv)({ strict: false, formats }).addSchema(schema, "mcp");
    return [REVISIONS[index], (type) => ajv.getSchema(`mcp#/${schema.$defs ? "$defs" : "definitions"}/${type}`)];
  }),
);

const TYPES = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "logging/setLevel": "EmptyResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "tasks/get": "GetTaskResult",
  "tasks/list": "ListTasksResult",
  "tasks/result": "CallToolResult",
  "completion/complete": "CompleteResult",
};
const ERROR_TYPES = { "-32021": "MissingRequiredClientCapabilityError", "-32022": "UnsupportedProtocolVersionError" };

function assertOfType(revision, type, value) {
  const validate = OFFICIAL.get(revision)(type);
  if (!validate(value)) assert.fail(`No ${type} of ${revision}: ${JSON.stringify([validate.errors, value])}`);
}

function assertParses(type, value) {
  const { error } = sdk[`${type}Schema`].safeParse(value);
  if (error) assert.fail(`The SDK refuses this ${type}: ${JSON.stringify(value)}\n${error.message}`);
}

function assertValidError(revision, message) {
  assertParses("JSONRPCErrorResponse", message);
  const { code } = message.error;
  if (revision === STATELESS) {
    assert.ok(code !== -32042 && code !== -32002, `${STATELESS} forbids the code ${code}`);
    if (ERROR_TYPES[code]) assertOfType(revision, ERROR_TYPES[code], message);
  } else if (revision === "2025-11-25" && code === -32042) {
    assertOfType(revision, "URLElicitationRequiredError", message);
  }
}

/** `method` is that of the request which a response answers. */
export function assertValid(revision, message, method) {
  if (message.error) return assertValidError(revision, message);
  let type = message.result?.resultType === "input_required" && revision === STATELESS ? "InputRequiredResult" : TYPES[method];
  if (message.method) type = message.id === undefined ? "ServerNotification" : "ServerRequest";
  assertOfType(revision, type, message.result ?? message);
  if (revision === STATELESS) return;
  assertParses("JSONRPCMessage", message);
  assertParses(type, message.result ?? message);
}

const draft2020 = new Ajv2020({ strict: false, logger: false });

/** What Anthropic's and OpenAI's APIs are known to demand of a tool's parameters. */
export function assertFitForModels(schema) {
  const shown = JSON.stringify(schema);
  const validate = draft2020.getSchema("https://json-schema.org/draft/2020-12/schema");
  assert.ok(validate(schema), `Not JSON Schema 2020-12: ${JSON.stringify(validate.errors)} in ${shown}`);
  assert.equal(schema.type, "object", shown);
  for (const keyword of ["anyOf", "oneOf", "allOf", "enum", "not", "$ref"]) assert.ok(!(keyword in schema), shown);
  const visit = (inner) => {
    if ([inner.type].flat().includes("array")) assert.equal(typeof inner.items, "object", shown);
    if (inner.$ref?.startsWith("#/")) {
      const steps = inner.$ref.split("/").slice(1);
      assert.notEqual(steps.reduce((part, step) => part?.[step], schema), undefined, `A dangling $ref in ${shown}`);
    }
    const parts = [inner.properties, inner.$defs, inner.anyOf, inner.prefixItems].flatMap((all) => Object.values(all ?? {}));
    [...parts, inner.items].filter(Boolean).forEach(visit);
  };
  visit(schema);
}
