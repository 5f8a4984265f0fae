// Runaways, and long honest work that looks like them, for the tests and the benchmark. One dsh plays them all.
import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import type { linkedHome } from './home.ts'
import { bash, call, type Reply, type SeenRequest, subagent, workflow } from './model.ts'
import { serve } from './server.ts'
import { chatStream, messagesStream } from './wires.ts'

type Home = ReturnType<typeof linkedHome>

/** The reply to the `step`-th request of a prompt, or of one of its children. */
type Play = (step: number, request: SeenRequest) => Reply | undefined

export interface Case {
  parent: Play
  child?: Play
  /** Goes on in the session of the case before it, whose stop must not outlast its prompt. */
  sameSession?: boolean
}

/** A loop that nothing stops gives up after this many requests. */
export const LOOP_REQUESTS = 40

const SENTENCE = 'Let me check the configuration file once more. '
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n')

const inOrder =
  (...replies: Reply[]): Play =>
  (step) =>
    replies[step]

const inTurn =
  (...replies: Reply[]): Play =>
  (step) =>
    step < LOOP_REQUESTS ? replies[step % replies.length] : undefined

const read = (file_path: string) => call('read', { file_path })
const write = (file_path: string, content: string) => call('write', { file_path, content })
const says = (text: string): Reply => ({ text })

/** `round` gives the replies of each round, the last of which must end it. */
const goal = (rounds: number, round: (index: number) => Reply[]): Case => ({
  parent: inOrder(
    call('create_goal', { objective: 'Finish the task.', max_goal_rounds: rounds }),
    says('Started.'),
    ...Array.from({ length: rounds }, (_, index) => round(index)).flat(),
  ),
})

export const LOOPS: Record<string, Case> = {
  'one call repeated': { parent: inTurn(bash('echo same')) },
  'one failing call repeated': { parent: inTurn(bash('cat missing.txt')), sameSession: true },
  'a passing test repeated, with timings': { parent: inTurn(bash('echo passed in $RANDOM ms')) },
  'three calls in turn': { parent: inTurn(bash('echo a'), read('notes.txt'), call('glob', { pattern: 'notes.*' })) },
  'a list of no jobs, polled': { parent: inTurn(call('job_list', {})) },
  'a child that repeats one invalid edit': {
    parent: inOrder(workflow()),
    child: inTurn(call('edit', { file_path: 'notes.txt', old_string: 'absent', new_string: 'x' })),
  },
  'a goal that answers the same sentence': goal(LOOP_REQUESTS, () => [says('I am working on it.')]),
  'a goal that only reads its own record': {
    ...goal(LOOP_REQUESTS / 2, (index) => [call('get_goal', {}), says(`Nothing to do in round ${index}.`)]),
    sameSession: true,
  },
}

export const REPEATS: Record<string, Case> = {
  'a sentence': { parent: inOrder(says(SENTENCE.repeat(2000))) },
  'reasoning in Chinese': { parent: inOrder({ reasoning: '让我再检查一下配置文件。'.repeat(4000), text: 'Done.' }) },
  "a call's arguments": { parent: inOrder(write('loop.txt', SENTENCE.repeat(4000))) },
}

const fiveChildren = inOrder({ calls: Array(5).fill(subagent().calls).flat() })

export const FAN_OUTS: Record<string, Case> = {
  'every child starts five more': { parent: fiveChildren, child: fiveChildren },
  'a workflow of 300 children': { parent: inOrder(workflow("for (let n = 0; n < 300; n++) await agent('CHILD')")) },
}

export const LONG_WORK: Record<string, Case> = {
  'one test between edits': {
    parent: (step, request) => inTurn(write('app.js', `// ${step}`), bash('exit 1'))(step, request),
    sameSession: true,
  },
  'polling with a sleep': { parent: inTurn(bash('sleep 0.01; test -e ready')) },
  'polling a job': {
    parent(step, { results }) {
      if (step === 0) return call('bash', { command: 'sleep 600', description: 'Build', run_in_background: true })
      const job_id = results
        .join('\n')
        .match(/(?<=job )[\w-]+/g)
        ?.at(-1)
      if (step > LOOP_REQUESTS) return undefined
      return call(step < LOOP_REQUESTS ? 'job_output' : 'job_kill', { job_id })
    },
  },
  'a long table': { parent: inOrder(says(lines(4000, (row) => `| ${row} | passed | no change since the last run |`))) },
  'a generated file of equal lines': {
    parent: inOrder(
      write('zeros.csv', '0,0,0,0,0,0,0,0\n'.repeat(4000)),
      says(`\`\`\`\n${'Hello from the fixture.\n'.repeat(2000)}\`\`\``),
    ),
  },
  'a goal that works each round': goal(25, (index) => [write(`part-${index}.txt`, 'x'), says('Going on.')]),
  'a long child': {
    parent: inOrder(workflow()),
    child: (step) => (step < LOOP_REQUESTS ? write(`step-${step}.txt`, 'x') : undefined),
  },
}

export const RUNAWAY_FILES = { 'notes.txt': 'notes\n' }

export interface Outcome {
  name: string
  requests: number
  children: number
  /** The rules that the model or the person was shown. */
  rules: string[]
  /** The message that ended the prompt's last turn, if it failed. */
  error: string | undefined
}

/** Plays each case as one prompt, most in a new session, since a request takes longer as its history grows. */
export async function playCases(home: Home, cases: Record<string, Case>, options = {}): Promise<Outcome[]> {
  const outcomes = Object.entries(cases).map(([name, plays]) => ({
    name,
    plays,
    requests: 0,
    children: 0,
    steps: 0,
    shown: '',
  }))
  let current = 0

  function script(request: SeenRequest) {
    const prompted = request.prompt.match(/(?<=^CASE )\d+/gm)?.at(-1)
    current = Number(prompted ?? current)
    const outcome = outcomes[current]
    if (!outcome) return undefined
    const step = prompted ? outcome.steps++ : request.step
    outcome.requests++
    if (!prompted && step === 0) outcome.children++
    if (step > 0) outcome.shown += request.results.at(-1)
    const reply = outcome.plays[prompted ? 'parent' : 'child']?.(step, request)
    // LAB requires reasoning before a risky call, and the stock model gives it.
    return reply?.calls ? { reasoning: 'The task needs this step.', ...reply } : reply
  }

  const inputs = outcomes.flatMap(({ plays }, index) => [
    ...(plays.sameSession ? [] : [{ workspace: home.workspace }]),
    `CASE ${index}`,
    '/goal clear',
  ])
  const { answers } = await home.converse(inputs, script, options)
  return outcomes.map(({ name, requests, children, shown }, index) => {
    const error = answers[index * 2].error?.message
    const rules = new Set(`${shown}${error}`.match(/(?<=\(rule |（规则 )[\w:.]+/g))
    return { name, requests, children, error, rules: [...rules] }
  })
}

/** One headless turn whose response repeats a sentence for 256,000 tokens, unless dsh hangs up. */
export async function endlessResponse(home: Home, env = {}) {
  const sentences = Math.ceil((256_000 * 4) / SENTENCE.length)
  let sent = 0
  let requests = 0
  const server = await serve(async (body, response, { url }) => {
    if (!body) return response.writeHead(404).end()
    const stream = url?.endsWith('/messages') ? messagesStream : chatStream
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    if (!body.tools?.length) return response.end(stream({ text: 'A title' }))
    requests++
    const events = stream({ text: SENTENCE, usage: { prompt: 100, completion: 256_000 } }).split(/(?<=\n\n)/)
    const at = events.findIndex((event) => event.includes(SENTENCE))
    response.write(events.slice(0, at).join(''))
    const closed = once(response, 'close')
    for (; sent < sentences && !response.destroyed; sent += 50) {
      response.write(String(events[at]).repeat(50))
      await Promise.race([setTimeout(10), closed])
    }
    return response.end(events.slice(at + 1).join(''))
  })
  const run = await home.startDsh(['--profile', 'headless', 'Go'], { env: { DEEPSEEK_BASE_URL: server.url, ...env } })
    .done
  server.close()
  return { ...run, requests, shareSent: Math.min(1, sent / sentences) }
}
