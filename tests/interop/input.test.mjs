// What real servers ask of the command: forms, URLs, roots, and input in the middle of a task.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import { scenario, suite } from "./support/sandbox.mjs";
import { referenceServer } from "./support/servers.mjs";
import { assertHas, assertLacks, CTRL_C } from "./support/text.mjs";

const CTRL_D = "\u0004";
const FORM = "call all:trigger-elicitation-request";
const PAGE = "https://pay.example/confirm?order=1";
const VISIT = `call all:trigger-url-elicitation url=${PAGE}`;

const useEverything = (box, entry) => box.use({ all: { ...referenceServer("everything", "stdio"), ...entry } });

/** Runs the command on a terminal up to its first prompt. */
async function asked(box, args, prompt = /> $/) {
  const terminal = box.terminal(args, { env: { NO_COLOR: "1" } });
  await terminal.sees(prompt);
  return terminal;
}

/** The answer, as the server says that it got it. */
const received = ({ stdout }) => JSON.parse(stdout.slice(stdout.indexOf("Raw result: ")).match(/\{.*\}/s)[0]);

suite("a form", () => {
  scenario("is filled in, corrected and sent", async (box) => {
    await useEverything(box);
    const terminal = await asked(box, FORM);
    assertHas(terminal.stdout, "Server all asks you to fill in a form", "Please provide inputs");
    const lines = [
      ["", "Zoë"],
      ["maybe", "y"],
      [""],
      ["nobody", "zoe@example.com"],
      [""],
      ["2001-02-30", "2001-02-03"],
      ["101", "1.5", "7"],
      [""],
      ["joey"],
      ["1,2,3,4", "2, Drums"],
      ["3"],
      ["Salmon,3"],
      ["Dogs"],
      ["edit", "7", "8"],
      ["send"],
    ];
    terminal.type(`${lines.flat().join("\n")}\n`);
    await terminal.ends();
    assertHas(terminal.stdout, "This field is required", "Give a whole number, 1 to 100", "Salmon, Trout");
    assert.deepEqual(received(terminal), {
      action: "accept",
      content: {
        name: "Zoë",
        check: true,
        firstLine: "It was a dark and stormy night.",
        email: "zoe@example.com",
        birthdate: "2001-02-03",
        integer: 8,
        number: 3.14,
        untitledSingleSelectEnum: "Joey",
        untitledMultipleSelectEnum: ["Piano", "Drums"],
        titledSingleSelectEnum: "hero-3",
        titledMultipleSelectEnum: ["fish-2", "fish-3"],
        legacyTitledEnum: "pet-2",
      },
    });
  });

  for (const [action, keys] of Object.entries({ decline: "Zoë\n!decline\n", cancel: CTRL_D })) {
    scenario(`sends no value with a ${action}`, async (box) => {
      await useEverything(box);
      const terminal = await asked(box, FORM);
      terminal.type(keys);
      assert.deepEqual(received(await terminal.ends()), { action });
    });
  }

  scenario("ends with Ctrl-C", async (box) => {
    await useEverything(box);
    const terminal = await asked(box, FORM);
    terminal.type(CTRL_C);
    await terminal.ends(130);
    await box.allProcessesEnd();
  });

  scenario("ends when its server dies", async (box) => {
    const { command } = referenceServer("everything");
    await box.use({ all: { command: box.script("server", `echo $$ > '${box.path("pid")}'; exec '${command}' stdio`) } });
    const terminal = await asked(box, FORM);
    process.kill(Number(box.read("pid")), "SIGKILL");
    await terminal.ends(3);
    assertHas(terminal.stdout, "The question was withdrawn");
  });

  scenario("is declined with no terminal, whatever stdin holds", async (box) => {
    await useEverything(box);
    const run = await box.run(FORM, { input: "Zoë\n" });
    assert.deepEqual(received(run), { action: "decline" });
    assertHas(run.stderr, "Server all", "no terminal");
  });

  scenario("is asked in the middle of a task", async (box) => {
    await useEverything(box);
    const terminal = await asked(box, "call all:simulate-research-query topic=python ambiguous=true");
    terminal.type("2\ns\n");
    assertHas((await terminal.ends()).stdout, "Research Report: python (snake)");
  });
});

suite("a URL", () => {
  scenario("is shown with its host, and accepted when the person has finished", async (box) => {
    await useEverything(box);
    const terminal = await asked(box, VISIT, /\[c\]ancel\? $/);
    assertHas(terminal.stdout, PAGE, "Host: pay.example");
    terminal.type("\nf\n");
    assert.equal(received(await terminal.ends()).action, "accept");
  });

  scenario("is declined with no terminal, and goes to stderr", async (box) => {
    await useEverything(box);
    const run = await box.run(VISIT);
    assert.equal(received(run).action, "decline");
    assertHas(run.stderr, PAGE, "no terminal");
  });
});

suite("roots", () => {
  scenario("reach the everything server, and sampling is not offered", async (box) => {
    await useEverything(box, { roots: [box.folder("my docs")] });
    assertHas(await box.text("call all:get-roots-list"), pathToFileURL(box.path("my docs")).href);
    assertLacks(await box.text("tools all"), "trigger-sampling-request");
  });

  scenario("set the filesystem server's folders", async (box) => {
    await box.use({ files: { ...referenceServer("filesystem"), roots: [box.folder("docs")] } });
    assert.equal(await box.text(["call", "files:read_text_file", `path=${box.write("docs/a.txt", "inside")}`]), "inside");
    const outside = await box.run(["call", "files:read_text_file", `path=${box.write("b.txt", "out")}`], { status: 1 });
    assertHas(outside.output, "Access denied");
  });
});
