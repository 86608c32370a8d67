// Fields made from a tool's input schema. Values travel as JSON text, so a long number loses no digits.
import { field, select, textInput } from "./controls.js";
import { el } from "./dom.js";
import { membersOf } from "./format.js";

/**
 * @typedef {object} Editor
 * @property {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @property {string} kind
 * @property {(text: string) => string} encode Gives JSON, or throws what is wrong.
 */

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const INTEGER = /^-?(0|[1-9]\d*)$/;

/** @param {RegExp} pattern @param {string} kind @param {string} complaint @returns {Editor} */
function numberEditor(pattern, kind, complaint) {
  /** @param {string} text */
  function encode(text) {
    if (!pattern.test(text.trim())) throw new Error(complaint);
    return text.trim();
  }
  return { control: textInput(), kind, encode };
}

/** @param {unknown[]} values @param {string} kind @returns {Editor} */
function choiceEditor(values, kind) {
  /** @type {[string, string][]} */
  const choices = values.map((value) => [
    JSON.stringify(value),
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return { control: select([["", "(not set)"], ...choices]), kind, encode: (text) => text };
}

/** @returns {Editor} */
function jsonEditor() {
  /** @param {string} text */
  function encode(text) {
    try {
      JSON.parse(text);
    } catch {
      throw new Error('Enter JSON, such as ["a", "b"] or {"key": 1}.');
    }
    return text;
  }
  return { control: el("textarea", { rows: "3", class: "mono", spellcheck: "false" }), kind: "JSON", encode };
}

/**
 * An optional value is often declared as "this or null".
 * @param {Record<string, unknown>} schema
 */
function withoutNull(schema) {
  const variants = Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : (schema.anyOf ?? schema.oneOf);
  const others = Array.isArray(variants) ? variants.map(membersOf).filter(({ type }) => type !== "null") : [];
  return others.length === 1 ? { ...schema, ...others[0] } : schema;
}

/** @param {Record<string, unknown>} schema @returns {Editor} */
function editorFor(schema) {
  if (Array.isArray(schema.enum)) return choiceEditor(schema.enum, "choice");
  if (schema.type === "boolean") return choiceEditor([true, false], "boolean");
  if (schema.type === "integer") return numberEditor(INTEGER, "integer", "Enter a whole number, such as 42.");
  if (schema.type === "number") return numberEditor(NUMBER, "number", "Enter a number, such as 2.5.");
  if (schema.type !== "string") return jsonEditor();
  return { control: el("textarea", { rows: "1", spellcheck: "false" }), kind: "text", encode: JSON.stringify };
}

/**
 * Gives the JSON, or nothing if the field is empty or wrong. A wrong one is marked invalid.
 * @param {Editor} editor
 */
function read({ control, encode }) {
  control.setCustomValidity("");
  try {
    return control.value === "" ? undefined : encode(control.value);
  } catch (error) {
    control.setCustomValidity(/** @type {Error} */ (error).message);
    return undefined;
  }
}

/** @param {string} name @param {Record<string, unknown>} schema @param {boolean} isRequired */
function propertyField(name, schema, isRequired) {
  const editor = editorFor(schema);
  // An empty text is a value too, so a required one may stay empty.
  const fallback = isRequired && editor.kind === "text" ? '""' : undefined;
  editor.control.required = isRequired && !fallback;
  editor.control.addEventListener("input", () => read(editor));

  const traits = [
    editor.kind,
    isRequired && "required",
    "default" in schema && `default ${JSON.stringify(schema.default)}`,
  ];
  const help = [traits.filter(Boolean).join(", "), typeof schema.description === "string" && schema.description];
  return {
    name,
    node: field(name, editor.control, help.filter(Boolean).join(" · ")),
    json: () => read(editor) ?? fallback,
  };
}

/** For a schema that takes arguments and does not list them. */
function wholeArguments() {
  const editor = jsonEditor();
  editor.control.addEventListener("input", () => read(editor));
  return { nodes: [field("Arguments", editor.control, "A JSON object")], json: () => read(editor) ?? "{}" };
}

/** @param {unknown} inputSchema @returns {{nodes: HTMLElement[], json: () => string}} */
export function schemaFields(inputSchema) {
  const schema = membersOf(inputSchema);
  const properties = Object.entries(membersOf(schema.properties));
  const isOpen = ["$ref", "allOf", "anyOf", "oneOf", "additionalProperties", "patternProperties"].some(
    (key) => schema[key],
  );
  if (properties.length === 0 && isOpen) return wholeArguments();

  const required = Array.isArray(schema.required) ? schema.required : [];
  const fields = properties.map(([name, each]) =>
    propertyField(name, withoutNull(membersOf(each)), required.includes(name)),
  );
  function json() {
    const given = fields.map((each) => [JSON.stringify(each.name), each.json()]).filter(([, value]) => value);
    return `{${given.map((member) => member.join(":")).join(",")}}`;
  }
  return { nodes: fields.map(({ node }) => node), json };
}
