import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from './agent.ts'
import { type ModelRequest, textOf } from './model.ts'
import { eventsOf } from './session.ts'
import type { ToolCall } from './tool-pipeline.ts'

/** Waits as the headless app does. On 0.2 children outlive their parent's turn, and the end of each starts another. */
export async function whenAllDone(ctx: Context, agent: Agent): Promise<void> {
  const subagents = ctx.get('subagents')
  while (true) {
    await agent.whenIdle()
    const logged = eventsOf(agent.session).length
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

export const subagentCall = (prompt: string): ToolCall => ({
  name: 'subagent',
  arguments: { description: 'Delegate a task', prompt, run_in_background: false },
})

export const workflowCall = (script: string): ToolCall => ({
  name: 'workflow',
  arguments: { script, meta: { name: 'job', description: 'Run a job' } },
})

export const messageCall = (recipient: string): ToolCall => ({
  name: 'send_message',
  arguments: { subagent_id: recipient, agent_id: recipient, message: 'Hello.' },
})
