// A dsh plugin that runs many short sessions on an in-process model, and prints the live heap as it goes.
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { chunksOf, SCRIPTED_ROUTE, scriptedAdapter } from '../../cli/probe/in-dsh/scripted-model.ts'

// Dropping the code that ran at boot would free enough to hide a leak.
setFlagsFromString('--no-flush-bytecode')
setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

/** Optimised code keeps growing for a thousand sessions, and is no leak. */
const bytesOfData = () =>
  getHeapSpaceStatistics()
    .filter(({ space_name }) => !/code|trusted/.test(space_name))
    .reduce((sum, { space_used_size }) => sum + space_used_size, 0)

async function* lookOnce({ messages, purpose }) {
  const looked = purpose || messages.some(({ role }) => role === 'assistant')
  const calls = looked ? [] : [{ name: 'read', arguments: { file_path: 'notes.txt' } }]
  yield* chunksOf({ calls, usage: { inputTokens: 10, outputTokens: 1 } })
}

async function session(ctx) {
  const meta = { cwd: process.cwd() }
  const { agent, dispose } = await ctx
    .get('agents')
    .create({ sessionId: crypto.randomUUID(), agentOptions: SCRIPTED_ROUTE, meta })
  agent.followup({
    id: crypto.randomUUID(),
    role: 'user',
    content: [{ type: 'text', text: 'Look' }],
    source: { kind: 'user' },
  })
  await agent.whenIdle()
  await dispose()
  return new WeakRef(agent.session)
}

async function play(ctx, { batches }) {
  await ctx.get('loader').await()
  ctx.get('llm').registerAdapter([SCRIPTED_ROUTE.provider], scriptedAdapter(lookOnce))
  const samples = []
  for (const size of batches) {
    const sessions = []
    while (sessions.length < size) sessions.push(...(await Promise.all(Array.from({ length: 20 }, () => session(ctx)))))
    await new Promise(setImmediate)
    collectGarbage()
    samples.push({ heapUsed: bytesOfData(), retained: sessions.filter((it) => it.deref()).length })
  }
  console.log(JSON.stringify(samples))
}

export function apply(ctx, config) {
  const exit = ctx.get('appExit')
  void play(ctx, config).then(() => exit(0))
}
