import assert from "node:assert/strict";

export const ESC = "\u001b";
export const CTRL_C = "\u0003";

export function assertHas(text, ...parts) {
  for (const part of parts) assert.ok(text.includes(part), `${JSON.stringify(part)} is missing from:\n${text}`);
}

export function assertLacks(text, ...parts) {
  for (const part of parts) assert.ok(!text.includes(part), `${JSON.stringify(part)} is present in:\n${text}`);
}

export const namesOf = (items) => items.map((item) => item.name);
