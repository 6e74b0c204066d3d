// The two formats in which DSH talks to a model. Tests see every request in the first one.

export interface Message {
  role: string
  content: string | null
  tool_call_id?: string
}
export interface ModelRequest {
  model: string
  messages: Message[]
  tools: { function: { name: string; description: string; parameters: any } }[]
}
type Answer = string | { id: string; name: string; arguments: string }[]

interface Wire {
  read(body: any): ModelRequest
  /** The server-sent events that carry an answer. */
  write(answer: Answer): string
}

export const TOKENS_PER_REQUEST = 100
const [INPUT_TOKENS, OUTPUT_TOKENS] = [TOKENS_PER_REQUEST - 10, 10]

/** OpenAI's chat completions, which 0.1.0-rc.8 speaks. */
export const chatCompletions: Wire = {
  read: (body) => body,
  write(answer) {
    const isText = typeof answer === 'string'
    const delta = isText
      ? { content: answer }
      : { tool_calls: answer.map(({ id, ...call }, index) => ({ index, id, type: 'function', function: call })) }
    const chunks = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }],
        usage: { prompt_tokens: INPUT_TOKENS, completion_tokens: OUTPUT_TOKENS },
      },
    ]
    return `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`
  },
}

const textOf = (blocks: any[]) => blocks.map((block) => block.text ?? '').join('')

function toMessages({ role, content }: { role: string; content: any[] }): Message[] {
  if (role === 'assistant') {
    const tool_calls = content
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, name, input }) => ({ id, function: { name, arguments: JSON.stringify(input) } }))
    return [{ role, content: textOf(content), ...(tool_calls.length > 0 && { tool_calls }) }]
  }
  return content.flatMap((block) => {
    if (block.type === 'text') return { role, content: block.text }
    if (block.type !== 'tool_result') return []
    return { role: 'tool', content: textOf(block.content), tool_call_id: block.tool_use_id }
  })
}

/** Anthropic's Messages, which current DSH speaks. */
export const messages: Wire = {
  read(body) {
    // A tool that is taken away in mid-session stays in the list, and a message withdraws it.
    const changes = body.messages.flatMap(({ content }: any) => content).filter(({ tool }: any) => tool)
    const isOffered = ({ name }: any) =>
      changes.findLast(({ tool }: any) => tool.name === name)?.type !== 'tool_removal'
    return {
      model: body.model,
      messages: [{ role: 'system', content: body.system ?? '' }, ...body.messages.flatMap(toMessages)],
      tools: body.tools?.filter(isOffered).map(({ name, description, input_schema }: any) => ({
        function: { name, description, parameters: input_schema },
      })),
    }
  },
  write(answer) {
    const isText = typeof answer === 'string'
    const blocks = isText
      ? [{ start: { type: 'text', text: '' }, delta: { type: 'text_delta', text: answer } }]
      : answer.map(({ id, name, arguments: partial_json }) => ({
          start: { type: 'tool_use', id, name, input: {} },
          delta: { type: 'input_json_delta', partial_json },
        }))
    const events = [
      { type: 'message_start', message: { role: 'assistant', usage: { input_tokens: INPUT_TOKENS } } },
      ...blocks.flatMap(({ start, delta }, index) => [
        { type: 'content_block_start', index, content_block: start },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: isText ? 'end_turn' : 'tool_use' },
        usage: { output_tokens: OUTPUT_TOKENS },
      },
      { type: 'message_stop' },
    ]
    return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')
  },
}
