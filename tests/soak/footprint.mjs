// What the gateway holds of the machine.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { text } from "node:stream/consumers";

function statusOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {
    return ""; // It has ended.
  }
}

const field = (status, name) => Number(status.match(new RegExp(`^${name}:\\s*(\\d+)`, "m"))?.[1]);

const childrenOfProcess = (parent) =>
  readdirSync("/proc").map(Number).filter((pid) => pid && field(statusOf(pid), "PPid") === parent);

export const descendantsOf = (pid) => childrenOfProcess(pid).flatMap((child) => [child, ...descendantsOf(child)]);

/** In bytes. */
export const addressSpaceOf = (pid) => field(statusOf(pid), "VmSize") * 1024;

/** Its own, zombies too, and orphans that still work in the sandbox. */
function childrenOf(gateway, serverSet) {
  const own = childrenOfProcess(gateway);
  const strays = serverSet.box.processes().filter((pid) => field(statusOf(pid), "PPid") !== process.pid);
  return new Set([...own, ...strays]).size;
}

export function footprint({ gateway, serverSet }) {
  const { pid } = gateway.child;
  const status = statusOf(pid);
  return {
    Threads: field(status, "Threads"),
    Descriptors: readdirSync(`/proc/${pid}/fd`).length,
    Children: childrenOf(pid, serverSet),
    // Heap and stacks. Pages of code come and go at the kernel's pleasure.
    "Memory in MiB": field(status, "RssAnon") / 1024,
  };
}

/** What is allocated and not freed, in MiB. */
export async function liveHeap({ gateway }) {
  const [response] = await once(get(`${gateway.origin}/metrics`, { headers: gateway.headers, agent: false }), "response");
  return Number((await text(response)).match(/^tenon_heap_bytes (\d+)$/m)[1]) / 2 ** 20;
}
