// Seeded damage to JSON, of the kinds that real servers do.

const ODD_VALUES = [
  ...[null, true, false, 0, -1, 1.5, 1e21, [], {}, [null], [1, "a", {}], { 0: "a", 2: "b" }, { type: "text" }],
  ...["", "x", "true", "7", "object", "array", "INT", "#", "#/nowhere", "a b!", "QUJ", "-_8", "[a-\\d]", "2025-02-30"],
];

export class Mutator {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  /** A whole number from 0 to below `bound`. */
  below(bound) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** A copy in which a few parts are replaced, wrapped, swapped for another part, or gone. */
  mutated(sample) {
    const copy = structuredClone(sample);
    for (let changes = 1 + this.below(4); changes > 0; --changes) {
      const places = placesIn(copy);
      if (places.length === 0) break;
      const [parent, key] = this.pick(places);
      const [otherParent, otherKey] = this.pick(places);
      const odd = this.pick(ODD_VALUES);
      parent[key] = structuredClone(this.pick([odd, odd, odd, null, undefined, [parent[key]], otherParent[otherKey]]));
    }
    return JSON.parse(JSON.stringify(copy));
  }
}

function placesIn(value) {
  if (value === null || typeof value !== "object") return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}
