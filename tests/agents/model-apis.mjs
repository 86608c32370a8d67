// The four model APIs that the agents speak, as far as a scripted model needs them.
//
// `read` gives what a request tells the model: `tools`, each with the whole `name` that the model sees and its
// `description`, and `results`, the text of each tool result so far. `reply` gives the events of an answer, which is
// `{text}` or `{tool, input, id}`.

/** The text of a string or of a list of blocks. */
const textOf = (content) =>
  typeof content === "string" ? content : content.map((block) => block.text ?? JSON.stringify(block)).join("\n");

const messages = {
  path: /\/v1\/messages(\?|$)/,
  read: (body) => ({
    tools: body.tools ?? [],
    results: body.messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => textOf(content)),
  }),
  reply({ text, tool, input, id }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = tool
      ? [
          { type: "tool_use", id, name: tool.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    return [
      { type: "message_start", message: { id: `msg_${id}`, type: "message", role: "assistant", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** A member of a namespace counts with the namespace's name before its own. */
const membersOf = ({ name: namespace, tools }) =>
  tools.map((tool) => ({ ...tool, name: `${namespace}__${tool.name}`, address: { namespace, name: tool.name } }));

const responses = {
  path: /\/v1\/responses$/,
  read: (body) => ({
    tools: [body, ...body.input]
      .flatMap(({ tools }) => tools ?? [])
      .flatMap((tool) => (tool.type === "namespace" ? membersOf(tool) : tool))
      .filter(({ name }) => name),
    results: body.input.filter(({ type }) => /_call_output$/.test(type)).map(({ output }) => textOf(output)),
  }),
  reply({ text, tool, input, id }) {
    const call =
      tool?.type === "custom"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    const item = tool
      ? { ...call, call_id: id, name: tool.name, ...tool.address }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } },
    ];
  },
};

const generateContent = {
  path: /:streamGenerateContent/,
  read: (body) => ({
    tools: (body.tools ?? []).flatMap(({ functionDeclarations }) => functionDeclarations ?? []),
    results: body.contents
      .flatMap(({ parts }) => parts)
      .filter(({ functionResponse }) => functionResponse)
      .map(({ functionResponse: { response } }) => response.output ?? response.error ?? JSON.stringify(response)),
  }),
  reply: ({ text, tool, input }) => [
    {
      candidates: [
        {
          content: { role: "model", parts: [tool ? { functionCall: { name: tool.name, args: input } } : { text }] },
          finishReason: "STOP",
        },
      ],
    },
  ],
};

const chatCompletions = {
  path: /\/v1\/chat\/completions$/,
  read: (body) => ({
    tools: (body.tools ?? []).map((tool) => tool.function),
    results: body.messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
  }),
  reply({ text, tool, input, id }) {
    const call = { index: 0, id, type: "function", function: { name: tool?.name, arguments: JSON.stringify(input) } };
    const delta = { role: "assistant", ...(tool ? { tool_calls: [call] } : { content: text }) };
    return [
      { id, choices: [{ index: 0, delta }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }] },
    ];
  },
};

export const MODEL_APIS = [messages, responses, generateContent, chatCompletions];
