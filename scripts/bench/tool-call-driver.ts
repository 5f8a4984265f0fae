// A dsh plugin that times an agent's calls through the real tool pipeline. dsh's Node strips the types.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import type { Context } from '@deepseek-ai/cordis'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'

const REPOSITORY_FILE = '.dsh/supreme.yml'
/** No request is made on it. */
const ROUTE = { provider: 'none', model: 'none' }

export interface Plan {
  report: string
  /** Batches of each kind of call. The first warms up. */
  batches: number
  callsInBatch: number
  /** A repository's file, which the workspace has in every second batch. */
  policyText?: string
}

/** For each kind of call: after every batch, the milliseconds that one call took and the bytes still in use. */
export type Readings = Record<keyof typeof CALLS, { ms: number; heap: number }[]>

/** No two are alike, so that nothing can be answered from a cache. */
const CALLS = {
  plain: (index: number): ToolCall => ({ name: 'noop', arguments: { note: `step ${index} of the task` } }),
  shell: (index: number): ToolCall => ({
    name: 'bash',
    arguments: { command: `git status --short && grep -rn TODO src/part${index} | head`, description: 'Look around' },
  }),
}

const stream = (text: string) => ({ text, truncated: false })
const SHELL_OUTPUT = {
  kind: 'foreground',
  exitCode: 0,
  signal: null,
  timedOut: false,
  aborted: false,
  timeoutMs: 1000,
  stdout: stream(' M src/index.ts\nsrc/index.ts:12: // TODO: handle the empty case\n'),
  stderr: stream(''),
}

async function play(ctx: Context, { report, batches, callsInBatch, policyText }: Plan): Promise<void> {
  await ctx.get('loader')?.await()
  ctx.tools.register({
    name: 'noop',
    description: 'Does nothing.',
    parameters: { type: 'object' },
    output: { schema: { type: 'string' }, render: (_args, value) => [{ type: 'text', text: String(value) }] },
    execute: async () => 'ok',
  })
  // 0.2's result names the folder, and 0.1's may not.
  const value = ctx.get('workingDirectory') ? { ...SHELL_OUTPUT, cwd: process.cwd() } : SHELL_OUTPUT
  // Innermost, so that a shell call passes every plugin and then starts no process.
  ctx.on('tools/execute', async ({ name }, next) => (name === 'bash' ? { isError: false, value, content: [] } : next()))
  setFlagsFromString('--expose-gc')
  const collectGarbage: () => void = runInNewContext('gc')
  const start = { sessionId: crypto.randomUUID(), agentOptions: ROUTE, meta: { cwd: process.cwd() } }
  const agent = (await ctx.get('agents')?.create(start))?.agent
  if (!agent) throw new Error('the profile has no agent service')
  const { signal } = new AbortController()
  let index = 0
  const execute = (kind: keyof Readings) =>
    ctx.tools.execute({ ...CALLS[kind](index), callId: `call-${index++}`, agent, signal })
  const readings: Readings = { plain: [], shell: [] }
  for (const kind of ['plain', 'shell'] as const) {
    for (let batch = 0; batch < batches; batch++) {
      if (policyText) {
        mkdirSync(dirname(REPOSITORY_FILE), { recursive: true })
        if (batch % 2) writeFileSync(REPOSITORY_FILE, policyText)
        else rmSync(REPOSITORY_FILE, { force: true })
        // The file is read once, by the first call that sees it.
        await setTimeout(5)
        await execute(kind)
      }
      const began = performance.now()
      for (let call = 0; call < callsInBatch; call++) {
        const result = await execute(kind)
        if (result.isError) throw new Error(result.error.message)
      }
      const ms = (performance.now() - began) / callsInBatch
      collectGarbage()
      readings[kind].push({ ms, heap: process.memoryUsage().heapUsed })
    }
  }
  writeFileSync(report, JSON.stringify(readings))
}

export const inject = ['tools']

export function apply(ctx: Context, plan: Plan): void {
  const exit = ctx.get('appExit')
  play(ctx, plan).then(
    () => exit?.(0),
    (error) => {
      console.error(error)
      exit?.(1)
    },
  )
}
