export const QUESTION = /\[y\/N\]/;

/** Runs a command on a terminal, gives these answers to its screens, and returns all that it showed. */
export async function answering(box, args, answers, status = 0) {
  const terminal = box.terminal(args);
  for (const [index, answer] of answers.entries()) {
    await terminal.sees(QUESTION, index + 1);
    terminal.type(`${answer}\n`);
  }
  return (await terminal.ends(status)).stdout;
}
