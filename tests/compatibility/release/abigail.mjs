// Reads what abigail's abidw prints.

const ENTITIES = { lt: "<", gt: ">", amp: "&", apos: "'", quot: '"' };
const SCOPES = ["namespace-decl", "class-decl", "union-decl"];

/** abidw writes only elements and their attributes, with no text between them. */
function* elementsOf(xml) {
  let parent = { children: [] };
  for (const [, closes, tag, attributes, isEmpty] of xml.matchAll(/<(\/?)([\w-]+)([^>]*?)(\/?)>/g)) {
    if (closes) {
      parent = parent.parent;
      continue;
    }
    const element = { tag, parent, children: [] };
    for (const [, key, value] of attributes.matchAll(/([\w-]+)='(.*?)'/g)) {
      element[key] = value.replace(/&(\w+);/g, (_, entity) => ENTITIES[entity]);
    }
    parent.children.push(element);
    if (!isEmpty) parent = element;
    yield element;
  }
}

const childrenOf = (element, tag) => element.children.filter((child) => child.tag === tag);

/** Leaves out what the standard library's templates have by default. */
function shortened(name) {
  const defaults = /, std::(allocator|char_traits|default_delete|less)<(?:[^<>]|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)*> ?/g;
  // An AnnotatedMutex is its standard mutex, with attributes for clang. <tenon/mutex.hpp> asserts that it adds nothing.
  const plain = name.replace(/tenon::AnnotatedMutex<([\w:]+) ?>/g, "$1");
  return plain.replaceAll(defaults, "").replaceAll("__cxx11::", "").replace(/basic_(string\w*)<char ?>/g, "$1").replaceAll(" >", ">");
}

export class Corpus {
  #elements;
  #types = new Map();

  constructor(xml) {
    this.#elements = [...elementsOf(xml)];
    for (const element of this.#elements) if (element.id) this.#types.set(element.id, element);
  }

  get soname() {
    return this.#elements[0].soname;
  }

  /** The exported symbols, each {name, version}. */
  get symbols() {
    return this.#elements.filter(({ tag }) => tag === "elf-symbol").map(({ name, version }) => ({ name, version }));
  }

  /** The classes and enums whose names match, each {name, bytes, parts}. A part is a base, a field or a virtual function. */
  layouts(pattern) {
    const isDefined = (type) => ["class-decl", "union-decl", "enum-decl"].includes(type.tag) && !type["is-declaration-only"];
    // An instance of a template is there only while some inline function uses it.
    const isWanted = (name) => pattern.test(name) && !/<|__anonymous/.test(name);
    return this.#elements.filter((type) => isDefined(type) && isWanted(this.#qualified(type))).map((type) => {
      const sized = type.tag === "enum-decl" ? this.#types.get(childrenOf(type, "underlying-type")[0]["type-id"]) : type;
      return { name: this.#qualified(type), bytes: sized["size-in-bits"] / 8, parts: type.children.flatMap((part) => this.#part(part)) };
    });
  }

  /** The enumerators whose names match, each {name, value}. */
  enumerators(pattern) {
    const nameOf = ({ name, parent }) => (parent["is-anonymous"] ? name : `${this.#qualified(parent)}::${name}`);
    const all = this.#elements.filter(({ tag }) => tag === "enumerator").map((each) => ({ name: nameOf(each), value: each.value }));
    return all.filter(({ name }) => pattern.test(name));
  }

  #part(part) {
    const [declared] = part.children;
    const placed = (name, type) => [{ name, type, text: `at ${part["layout-offset-in-bits"] / 8} is ${type}` }];
    if (part.tag === "base-class") return placed("base", this.#spell(part["type-id"]));
    if (part.tag === "data-member" && !part.static) return placed(declared.name, this.#spell(declared["type-id"]));
    if (part.tag !== "member-function" || part["vtable-offset"] === undefined) return [];
    return [{ name: declared.name, text: `in slot ${part["vtable-offset"]} is ${this.#signature(declared)}` }];
  }

  #qualified(element) {
    let name = element.name;
    for (let outer = element.parent; outer; outer = outer.parent) if (SCOPES.includes(outer.tag)) name = `${outer.name}::${name}`;
    return name;
  }

  #signature(callable) {
    const parameters = childrenOf(callable, "parameter").filter((each) => !each["is-artificial"]);
    const spell = (each) => (each["is-variadic"] ? "..." : this.#spell(each["type-id"]));
    return `${spell(childrenOf(callable, "return")[0])}(${parameters.map(spell).join(", ")})`;
  }

  /** A type as C++ writes it, with aliases resolved so that a change behind one shows. */
  #spell(id) {
    const type = this.#types.get(id);
    const inner = () => this.#spell(type["type-id"]);
    switch (type.tag) {
      case "typedef-decl":
        return inner();
      case "qualified-type-def":
        return type.const ? `${inner()} const` : inner();
      case "pointer-type-def":
        return `${inner()}*`;
      case "reference-type-def":
        return `${inner()}${type.kind === "lvalue" ? "&" : "&&"}`;
      case "array-type-def":
        return `${inner()}[${childrenOf(type, "subrange").map(({ length }) => length)}]`;
      case "function-type":
        return this.#signature(type);
      default:
        return shortened(this.#qualified(type));
    }
  }
}
