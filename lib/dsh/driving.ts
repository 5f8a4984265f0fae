import { setTimeout as delay } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from './agent.ts'
import { type ModelRequest, textOf } from './model.ts'
import { eventsOf } from './session.ts'
import type { ToolCall } from './tool-pipeline.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    goals: { get(agent: Agent): { phase: string; activation: 'armed' | 'disarmed' } | undefined }
  }
}

/** dsh saves the session between two rounds of a goal. If no round follows in this time, nothing drives goals. */
const NEXT_ROUND_MS = 10_000

async function whenGoalMoves(ctx: Context, agent: Agent): Promise<void> {
  const deadline = Date.now() + NEXT_ROUND_MS
  const logged = eventsOf(agent.session).length
  while (Date.now() < deadline && eventsOf(agent.session).length === logged) {
    const goal = ctx.get('goals')?.get(agent)
    if (goal?.phase !== 'active' || goal.activation !== 'armed') return
    await delay(1)
  }
}

/** Waits for the turns that dsh starts by itself: the rounds of a goal and, on 0.2, one at the end of each child. */
export async function whenAllDone(ctx: Context, agent: Agent): Promise<void> {
  const subagents = ctx.get('subagents')
  while (true) {
    await agent.whenIdle()
    const logged = eventsOf(agent.session).length
    await whenGoalMoves(ctx, agent)
    const waited = await subagents?.waitForChildren?.(agent)
    await agent.whenIdle()
    if (!waited && eventsOf(agent.session).length === logged) return
  }
}

/** Only 0.2 has this tool. */
export const changeFolderCall = (cd: string): ToolCall => ({ name: 'working_directory', arguments: { cd } })

export const readCall = (path: string): ToolCall => ({ name: 'read', arguments: { file_path: path } })

export const writeCall = (path: string): ToolCall => ({ name: 'write', arguments: { file_path: path, content: '' } })

/** The system prompt. 0.2 sends it among the messages. */
export function systemTextOf({ system = '', messages }: ModelRequest): string {
  const inMessages = messages.filter(({ role }) => String(role) === 'system').map(({ content }) => textOf(content))
  return [system, ...inMessages].join('\n')
}

export const subagentCall = (prompt: string, { inBackground = false } = {}): ToolCall => ({
  name: 'subagent',
  arguments: { description: 'Delegate a task', prompt, run_in_background: inBackground },
})

export const goalCall = (rounds: number): ToolCall => ({
  name: 'create_goal',
  arguments: { objective: 'Finish the task.', max_goal_rounds: rounds },
})

export const workflowCall = (script: string): ToolCall => ({
  name: 'workflow',
  arguments: { script, meta: { name: 'job', description: 'Run a job' } },
})

export const messageCall = (recipient: string): ToolCall => ({
  name: 'send_message',
  arguments: { subagent_id: recipient, agent_id: recipient, message: 'Hello.' },
})
