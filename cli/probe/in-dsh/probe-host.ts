import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { rootSessionId } from '../../../lib/dsh/session.ts'
import { PROBE_STATE_VARIABLE } from '../../../lib/store/locations.ts'
import { SCRATCH } from '../evidence.ts'
import { PROBE_TOOL } from './probe-tool.ts'
import { OwnRows, type RowConfigs } from './rows.ts'
import { ScenarioContext } from './scenario-context.ts'
import { grantScripted, SCRIPTED_PROVIDERS, scriptedAdapter } from './scripted-model.ts'
import { answer, intercept, type ScriptedTurnOf } from './seams.ts'
import type { ScriptedTurn } from './turn.ts'

/** One running dsh, made safe to act in: a script answers every model request, and tools run only when asked to. */
export class ProbeHost {
  readonly ctx: Context
  readonly root: string
  /** The running or latest turn of each session that we started. */
  readonly scriptedTurns = new Map<string, ScriptedTurn>()
  readonly #spareWorkspaces: string[] = []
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
    tools: readonly string[] = [],
  ): Promise<Result> {
    const workspace = this.#spareWorkspaces.pop() ?? this.#newFolder(SCRATCH.workspace)
    const context = new ScenarioContext(this, workspace, tools)
    try {
      return await scenario(context)
    } finally {
      await context.close()
      for (const name of readdirSync(workspace)) rmSync(join(workspace, name), { recursive: true, maxRetries: 5 })
      this.#spareWorkspaces.push(workspace)
    }
  }

  /** Reloads our plugins with these settings and an empty state. */
  async remount(configs: RowConfigs): Promise<void> {
    await this.bundle.unmount()
    const state = this.#newFolder(SCRATCH.state)
    grantScripted(state)
    process.env[PROBE_STATE_VARIABLE] = state
    await this.bundle.mount(configs)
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
