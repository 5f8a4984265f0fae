// A dsh plugin that plays a person's part in any profile. dsh's Node strips the types.
import { writeFileSync } from 'node:fs'
import { whenAllDone } from '../../lib/dsh/driving.ts'
import { eventsOf } from '../../lib/dsh/session.ts'

export async function play(ctx, { inputs, preset, approve, resume, report }) {
  await ctx.get('loader').await()
  const approvals: unknown[] = []
  if (approve !== undefined) {
    const answer = async ({ toolName, reason }) => {
      approvals.push({ toolName, reason })
      return approve ? 'allowed-once' : 'rejected'
    }
    ctx.on('approval/request', answer, { prepend: true })
  }
  const start = {
    agentOptions: ctx.get('agentDefaultModel').currentSelection(),
    setup: async (agentContext) => void (await ctx.get('agentPresets')?.mount(agentContext, preset)),
  }
  const open = (cwd) =>
    ctx.get('agents').create({ ...start, sessionId: `session-${crypto.randomUUID()}`, meta: { cwd } })
  let { agent } = await (resume ? ctx.get('agents').resume({ ...start, resumeSessionId: resume }) : open(process.cwd()))
  const answers: unknown[] = []
  for (const text of inputs) {
    await agent.whenIdle()
    if (text.workspace) {
      agent = (await open(text.workspace)).agent
      continue
    }
    if (text.startsWith('/')) {
      answers.push((await ctx.get('commands').execute(agent, text, [], new AbortController().signal))?.result)
      continue
    }
    agent.followup({
      id: crypto.randomUUID(),
      role: 'user',
      content: [{ type: 'text', text }],
      source: { kind: 'user' },
    })
    await whenAllDone(ctx, agent)
    answers.push(eventsOf(agent.session).findLast(({ type }) => type === 'turn/end')?.data.reason)
  }
  await ctx.get('sessions').flush(agent.session)
  writeFileSync(report, JSON.stringify({ sessionId: agent.id, answers, approvals, events: eventsOf(agent.session) }))
}

export function apply(ctx, config) {
  const exit = ctx.get('appExit')
  play(ctx, config).then(
    () => exit(0),
    (error) => {
      console.error(error)
      exit(1)
    },
  )
}
