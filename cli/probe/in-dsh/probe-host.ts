import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { withoutFullAccessAdvice } from '../../../lib/dsh/boot-output.ts'
import { systemTextOf } from '../../../lib/dsh/driving.ts'
import { type ModelRequest, textOf } from '../../../lib/dsh/model.ts'
import { rootSessionId } from '../../../lib/dsh/session.ts'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { pathsIn } from '../../../lib/paths.ts'
import { PROBE_STATE_VARIABLE } from '../../../lib/store/locations.ts'
import { SCRATCH } from '../evidence.ts'
import { OwnRows, type RowConfigs } from './rows.ts'
import {
  type Booted,
  HELD,
  PROBE_TOOL,
  ScenarioContext,
  type ScriptedTurn,
  type TurnOptions,
  type Workspace,
} from './scenario.ts'
import {
  chunksOf,
  grantScripted,
  replyTo,
  SCRIPTED_PROVIDERS,
  SCRIPTED_ROUTE,
  scriptedAdapter,
  shownText,
} from './scripted-model.ts'

declare module '@deepseek-ai/cordis' {
  interface Events {
    'supreme/probe-gate'(id: string): Promise<void> | void
  }
}

type ScriptedTurnOf = (sessionId: string | undefined) => ScriptedTurn | undefined

const heldResult: ToolResult = { isError: true, error: { message: HELD }, content: [{ type: 'text', text: HELD }] }

const isLive = (call: ToolCall, live: TurnOptions['live']) =>
  live === true ? toolKind(call) !== 'web' : call.name === live

const native = new WeakSet<Agent>()

/** Scripts name tools directly, which Code Mode would refuse. Its own calls take the same pipeline. */
function presentNatively(agent: Agent): void {
  const tools: (Context['tools'] & { presentAs?(mode: 'native'): void }) | undefined = agent.ctx.get('tools')
  if (!native.has(agent)) tools?.presentAs?.('native')
  native.add(agent)
}

async function* answer(request: ModelRequest, scripted: ScriptedTurn | undefined) {
  if (!scripted) return yield* chunksOf()
  const { turn, script } = scripted
  const log = request.purpose ? turn.sideRequests : turn.requests
  const seen = {
    ...request,
    step: log.filter(({ sessionId }) => sessionId === request.sessionId).length,
    fromChild: request.sessionId !== turn.agent.id,
    system: systemTextOf(request),
    text: shownText(request),
  }
  log.push(seen)
  yield* chunksOf(request.purpose ? undefined : await replyTo(seen, script))
}

/**
 * Answers in place of model providers, tool bodies and the person. Each listener must run first or last of its kind,
 * so they are removed and added again whenever plugins have loaded. Returns the function that removes them.
 */
function intercept(ctx: Context, scriptedTurnOf: ScriptedTurnOf): () => void {
  const listeners = [
    ctx.on('llm/stream', (request, next) =>
      SCRIPTED_PROVIDERS.some((provider) => provider === request.provider)
        ? next()
        : answer(request, scriptedTurnOf(request.sessionId)),
    ),
    ctx.on(
      'agent/request',
      async ({ agent }, next) => {
        presentNatively(agent)
        const chosen = await next()
        const options = scriptedTurnOf(agent.id)?.options
        if (!options || options.routed) return chosen
        const { reasoningEffort: _, ...rest } = chosen
        return { ...rest, ...(options.route ?? SCRIPTED_ROUTE) }
      },
      { prepend: true },
    ),
    ctx.on('tools/execute', async (execution, next) => {
      const scripted = scriptedTurnOf(execution.agent?.id)
      const call = { name: execution.name, arguments: execution.arguments }
      scripted?.turn.ran.push(call)
      return call.name === PROBE_TOOL.name || isLive(call, scripted?.options.live) ? next() : heldResult
    }),
    ctx.on('tools/result', ({ agent, name, arguments: args }, result) => {
      const text = withoutFullAccessAdvice(textOf(result.content))
      scriptedTurnOf(agent?.id)?.turn.results.push({ call: { name, arguments: args }, result, text })
    }),
    ctx.on(
      'approval/request',
      async ({ agent }) => (scriptedTurnOf(agent.id)?.options.approve ? 'allowed-once' : 'rejected'),
      { prepend: true },
    ),
    ctx.on('session/event', ({ id }, { type }) => {
      const { options, turn } = (type === 'step/end' && scriptedTurnOf(id)) || {}
      if (options?.oneStep && turn?.agent.id === id)
        turn.agent.cancel({ kind: 'hook', reason: 'The scenario is over.' })
    }),
    ctx.on('supreme/audit', (event) => void scriptedTurnOf(event.sessionId)?.turn.audit.push(event)),
  ]
  return () => {
    for (const remove of listeners) remove()
  }
}

/** One running dsh, made safe to act in: a script answers every model request, and tools run only when asked to. */
export class ProbeHost {
  readonly ctx: Context
  readonly root: string
  /** The running or latest turn of each session that we started. */
  readonly scriptedTurns = new Map<string, ScriptedTurn>()
  readonly #spareWorkspaces: Workspace[] = []
  #bundle: OwnRows | undefined
  #stopIntercepting: () => void
  #folders = 0

  /** Made during the boot, so that not even a plugin that calls a model as it loads reaches a provider. */
  constructor(ctx: Context, root: string) {
    this.ctx = ctx
    this.root = root
    this.#stopIntercepting = intercept(ctx, this.#scriptedTurnOf)
  }

  get bundle(): OwnRows {
    this.#bundle ??= new OwnRows(this.ctx)
    return this.#bundle
  }

  open(): void {
    const adapter = scriptedAdapter((request) => answer(request, this.#scriptedTurnOf(request.sessionId)))
    this.ctx.get('llm')?.registerAdapter([...SCRIPTED_PROVIDERS], adapter)
    this.ctx.get('tools')?.register(PROBE_TOOL)
    this.#interceptAgain()
  }

  /** Runs a scenario in an empty workspace. Folders are reused, as dsh slows with each one that it has seen. */
  async inScenario<Result>(
    scenario: (context: ScenarioContext) => Promise<Result>,
    booted: Booted = { tools: [], parameters: {} },
  ): Promise<Result> {
    const workspace = this.#spareWorkspaces.pop() ?? { path: this.#newFolder(SCRATCH.workspace) }
    const context = new ScenarioContext(this, workspace, booted)
    try {
      return await scenario(context)
    } finally {
      await context.close()
      for (const path of pathsIn(workspace.path)) rmSync(path, { recursive: true, maxRetries: 5 })
      this.#spareWorkspaces.push(workspace)
    }
  }

  async endSharedSessions(): Promise<void> {
    for (const workspace of this.#spareWorkspaces) {
      await workspace.shared?.dispose()
      workspace.shared = undefined
    }
  }

  /** Reloads our plugins with these settings and an empty state. */
  async remount(configs: RowConfigs): Promise<void> {
    await this.endSharedSessions()
    await this.bundle.unmount()
    const state = this.#newFolder(SCRATCH.state)
    grantScripted(state)
    process.env[PROBE_STATE_VARIABLE] = state
    await this.bundle.mount(configs)
    this.#interceptAgain()
  }

  /** Tells other plugins which gate comes next, and lets them finish what they do about it. */
  async announce(gate: string): Promise<void> {
    await this.ctx.parallel('supreme/probe-gate', gate)
    this.#interceptAgain()
  }

  async removeBundle(): Promise<void> {
    await this.bundle.remove()
    this.#interceptAgain()
  }

  readonly #scriptedTurnOf: ScriptedTurnOf = (sessionId = '') => {
    const session = this.ctx.get('sessions')?.get(sessionId)
    return this.scriptedTurns.get(session ? rootSessionId(this.ctx, session) : sessionId)
  }

  #interceptAgain(): void {
    this.#stopIntercepting()
    this.#stopIntercepting = intercept(this.ctx, this.#scriptedTurnOf)
  }

  #newFolder(kind: string): string {
    const folder = join(this.root, `${kind}-${++this.#folders}`)
    mkdirSync(folder)
    return folder
  }
}
