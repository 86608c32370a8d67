// Usage: [TENON_BIN=PROGRAM] node run.mjs [--short] [--sanitized] [--calls N] [--clients N]
// Loads a gateway while its servers fail and its other clients misbehave, and then under caps on its resources.
// Prints the figures, and fails unless each meets its target.
import { parseArgs } from "node:util";

import { atLeast, atMost, describeMachine, exactly, formatTable, meetsTarget } from "../bench/support/report.js";
import { startGateway } from "../interop/support/gateway.mjs";
import { Sandbox } from "../interop/support/sandbox.mjs";
import { until } from "../interop/support/wait.mjs";
import { listOnce, runClients } from "./load.mjs";
import { FaultInjector } from "./faults.mjs";
import { ServerSet } from "./server-set.mjs";
import { footprint, liveHeap } from "./footprint.mjs";
import { CallChecker, VIOLATIONS } from "./call-checker.mjs";
import { CAPS, runUnderCap } from "./caps.mjs";
import { GreedyNeighbour, RudeNeighbour, Stranger } from "./neighbours.mjs";
import { leaveRoot } from "./unprivileged.mjs";

/**
 * The load goes on until there have been that many calls, that many `rounds` of each fault, and `misdeeds` of each
 * kind. Each cap then lasts `capMs`.
 */
const FULL = { calls: 1_000_000, clients: 1000, rounds: 5, misdeeds: 3, deafClients: 40, pauseMs: 2000, capMs: 10_000 };
const SHORT = { calls: 2000, clients: 100, rounds: 2, misdeeds: 1, deafClients: 1, pauseMs: 300, capMs: 600 };
/** ThreadSanitizer takes milliseconds and a megabyte for each task, and the neighbours start ten for each client. */
const SANITIZED = { clients: 30 };

/** For what loads on first use. */
const HEAP_ALLOWANCE_MIB = 2;
/** For that, and pages that malloc can't give back. */
const MEMORY_ALLOWANCE_MIB = 16;
/** They look at the files and stop idle servers, and start only after the first figures are taken. */
const HOUSEKEEPING_THREADS = 3;

function readPlan() {
  const [flag, number] = [{ type: "boolean" }, { type: "string" }];
  const { values } = parseArgs({ options: { short: flag, sanitized: flag, calls: number, clients: number } });
  const plan = { ...(values.short ? SHORT : FULL), ...(values.sanitized && SANITIZED), ...values };
  for (const name of ["calls", "clients"]) {
    plan[name] = Number(plan[name]);
    if (!Number.isInteger(plan[name]) || plan[name] < 1) throw new Error(`--${name} takes a whole number above 0`);
  }
  return plan;
}

/** Low enough for a neighbour to reach, and so high that the share it leaves is enough for the load. */
function gatewaySettingsFor({ clients }) {
  const wellBehaved = clients + 10;
  return { max_connections: 10 * wellBehaved, max_sessions: 5 * wellBehaved, input_timeout: Math.ceil(clients / 50) };
}

/** Gives the fault injectors, the neighbours, the peak of each resource, and the time that it took. */
async function load(plan, world) {
  const { checker, serverSet, tokens } = world;
  const haveDone = (actors, wanted) => actors.every(({ rounds }) => rounds >= wanted);
  const isDone = () => checker.calls >= plan.calls && haveDone(injectors, plan.rounds) && haveDone(neighbours, plan.misdeeds);
  const scene = { ...world, isOver: () => !checker.isClean || isDone() };
  const injectors = serverSet.servers.filter(({ faults }) => faults.length > 0).map((one) => new FaultInjector(one, scene));
  const neighbours = [new RudeNeighbour(scene, tokens.rude), new GreedyNeighbour(scene, tokens.greedy), new Stranger(scene)];

  const peak = footprint(world);
  const watch = setInterval(() => {
    for (const [name, value] of Object.entries(footprint(world))) peak[name] = Math.max(peak[name], value);
    if (process.stderr.isTTY) process.stderr.write(`${checker.calls} calls\r`);
  }, 1000);
  const start = performance.now();
  try {
    await Promise.all([
      runClients(plan.clients, scene),
      ...injectors.map((injector) => injector.run(plan.pauseMs)),
      ...neighbours.map((neighbour) => neighbour.run(plan.pauseMs / 4)),
    ]);
  } finally {
    clearInterval(watch);
  }
  return { injectors, neighbours, peak, seconds: (performance.now() - start) / 1000 };
}

async function figuresUnderCaps(plan, world) {
  const figures = [];
  // A sanitizer needs terabytes of address space.
  for (const cap of CAPS.filter(({ resource }) => !plan.sanitized || resource !== "as")) {
    const value = await runUnderCap(cap, world);
    figures.push({ name: `Cap on ${cap.name}: failures that name it`, value, target: atLeast(1) });
  }
  return figures;
}

/** Waits for the gateway to let go of what the load made it take. */
async function figuresAtRest(plan, world, baseline, peak) {
  world.serverSet.gatewaySettings.session_timeout = 1; // Until now, a slow client had to keep its session.
  world.serverSet.writeConfig();
  const measure = () =>
    Object.entries(footprint(world)).map(([resource, value]) => {
      const [before, most] = [baseline, peak].map((figures) => Math.ceil(figures[resource]));
      const name = `${resource} at rest (${before} before, ${most} at the peak)`;
      if (resource === "Threads") return { name, value, target: atMost(before + HOUSEKEEPING_THREADS) };
      if (!resource.startsWith("Memory")) return { name, value, target: atMost(before) };
      // A sanitizer's own memory dwarfs the gateway's.
      return { name, value, target: plan.sanitized ? undefined : atMost(before + MEMORY_ALLOWANCE_MIB) };
    });
  let figures;
  const isBack = () => (figures = measure()).every(meetsTarget);
  await until("the baseline", isBack).catch(() => {}); // The table says what is not.
  return figures;
}

async function heapAtRest(world, before) {
  const figure = { name: `Live heap in MiB at rest (${before.toFixed(1)} before)`, target: atMost(Number((before + HEAP_ALLOWANCE_MIB).toFixed(1))) };
  const isBack = async () => meetsTarget(Object.assign(figure, { value: await liveHeap(world) }));
  await until("the heap's baseline", isBack).catch(() => {});
  return figure;
}

function figuresOfCalls(plan, { checker, serverSet }, { injectors, neighbours, seconds }) {
  const runs = checker.audit(serverSet.servers);
  const { succeeded, failed, abandoned, turnedAway, withProgress, listings } = checker.totals;
  const figuresOfFaults = ({ server, strikes }) =>
    Array.from(strikes, ([fault, numbers]) => ({
      name: `Fault: ${fault} on ${server.name}`,
      value: numbers.filter((number) => runs[number] > 0).length,
      target: atLeast(1),
    }));
  const figuresOfMisdeeds = ({ outcomes }) =>
    Array.from(outcomes, ([misdeed, tries]) => ({ name: `Misdeed: ${misdeed}`, value: tries.filter(Boolean).length, target: atLeast(1) }));
  return [
    { name: `Calls from ${plan.clients} clients`, value: checker.calls, target: atLeast(plan.calls) },
    { name: "Time under load", value: seconds, unit: "s" },
    { name: "Calls that succeeded", value: succeeded },
    { name: "Calls that failed", value: failed },
    { name: "Calls whose client hung up", value: abandoned },
    { name: "Connections closed unanswered under a cap", value: turnedAway },
    { name: "Calls with progress", value: withProgress, target: atLeast(1) },
    { name: "Listings", value: listings },
    { name: "Calls from neighbours", value: checker.hostileCalls },
    ...Object.entries(VIOLATIONS).map(([kind, name]) => ({ name, value: checker.violations[kind], target: exactly(0) })),
    ...injectors.flatMap(figuresOfFaults),
    ...neighbours.flatMap(figuresOfMisdeeds),
  ];
}

async function addToken(box, name) {
  await box.run(`token add ${name}`);
  return box.text(`token show ${name}`);
}

async function soak(plan, box) {
  // With this, a race ends any run of tenon, and so the soak.
  box.env.TSAN_OPTIONS = `halt_on_error=1 ${process.env.TSAN_OPTIONS ?? ""}`;
  const serverSet = new ServerSet(box, gatewaySettingsFor(plan));
  await serverSet.start();
  const tokens = { rude: await addToken(box, "rude"), greedy: await addToken(box, "greedy") };
  const world = { plan, serverSet, tokens, gateway: await startGateway(box), checker: new CallChecker() };
  try {
    const baseline = footprint(world);
    const heap = await liveHeap(world);
    await listOnce(world);
    const outcome = await load(plan, world);
    const underCaps = world.checker.isClean ? await figuresUnderCaps(plan, world) : [];
    const atRest = await figuresAtRest(plan, world, baseline, outcome.peak);
    if (!plan.sanitized) atRest.push(await heapAtRest(world, heap));
    await world.gateway.stop();
    const figures = [...figuresOfCalls(plan, world, outcome), ...underCaps, ...atRest];
    console.log(`${describeMachine()}\n\n${formatTable(figures)}`);
    return figures.every(meetsTarget);
  } catch (error) {
    console.error(`The gateway's last words:\n${world.gateway.child.stderr.slice(-30_000)}`);
    throw error;
  } finally {
    for (const example of world.checker.examples) console.error(example);
  }
}

leaveRoot();
const plan = readPlan();
const box = new Sandbox();
process.on("exit", () => box.dispose());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
process.exit((await soak(plan, box)) ? 0 : 1);
