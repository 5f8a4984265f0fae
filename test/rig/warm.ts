// One running dsh for many of a file's tests. Each has its own home, config, records and sessions, and our plugins are
// loaded anew for it. A test of a boot, an exit, a restart, stderr or further rows starts its own dsh, through `cold`.
import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after } from 'node:test'
import { parse } from 'yaml'
import { getOrSet } from '../../lib/values.ts'
import { type HomeOptions, linkedHome } from './home.ts'
import { type Script, scriptedModel } from './model.ts'
import { SOURCE } from './runtime.ts'
import { scratch } from './scratch.ts'
import { sendJson, serve } from './server.ts'

interface Boot {
  source: 'wheel' | 'npm'
  profile: 'headless' | 'web'
  env: Record<string, string | undefined>
}

async function boot({ source, profile, env }: Boot) {
  let script: Script = []
  const model = await scriptedModel((request) => (Array.isArray(script) ? script[request.step] : script(request)))
  // The driver asks for work whenever it is idle.
  const driver = new EventEmitter()
  const { url } = await serve((_body, response) => driver.emit('idle', response))
  const row = { id: 'driver', name: new URL('warm-driver.ts', import.meta.url).href, config: { url } }
  const runner = profile === 'web' ? [] : ['headless-startup', 'headless-runner'].map((id) => ({ id, disabled: true }))
  const appArgs = profile === 'web' ? ['--no-open', '--port', '0'] : []
  const home = linkedHome({ source, profiles: [profile], rows: [...runner, { insert: [row] }] })
  const { child, done } = home.startDsh(['--profile', profile, ...appArgs], {
    env: { ...model.env, ...env },
    timeout: 900_000,
  })
  const ended = done.then(({ output }) => Promise.reject(new Error(`dsh has ended: ${output}`)))
  const whenIdle = async () => (await Promise.race([once(driver, 'idle'), ended]))[0]
  let waiting = await whenIdle()

  async function play(job: object, replies: Script) {
    script = replies
    const report = join(scratch(), 'report.json')
    sendJson(waiting, { ...job, report })
    waiting = await whenIdle()
    const [requests, sideRequests, searches] = [model.requests, model.sideRequests, model.searches].map((seen) =>
      seen.splice(0),
    )
    const results = requests.at(-1)?.results ?? []
    return { requests, sideRequests, searches, results, ...JSON.parse(readFileSync(report, 'utf8')) }
  }
  return { child, play }
}

const running = new Map<string, ReturnType<typeof boot>>()

after(async () => {
  for (const dsh of running.values()) (await dsh).child.kill('SIGKILL')
})

/** As `linkedHome`, but its conversations take place in a dsh that is already running, one at a time. */
export function warmHome(options: HomeOptions = {}) {
  const cold = linkedHome(options)
  const { home, workspace, records, audit, supreme } = cold
  const rows = parse(readFileSync(join(home, 'profiles/headless/cordis.patch.yml'), 'utf8'))

  async function converse(inputs, script: Script = [], { profile = 'headless', env = {}, preset = undefined } = {}) {
    assert.equal(options.rows, undefined, 'A running dsh takes no further rows. Use `cold`.')
    const kind = { source: options.source ?? SOURCE, profile, env } as Boot
    const dsh = await getOrSet(running, JSON.stringify(kind), () => boot(kind))
    return dsh.play({ home, workspace, rows, inputs, preset }, script)
  }

  /** One prompt. `end` is how its last turn ended. */
  async function turn(script: Script = [], { task = 'Do the task', env = {} } = {}) {
    const result = await converse([task], script, { env })
    return { ...result, end: result.answers[0] }
  }
  return { home, workspace, records, audit, supreme, converse, turn, cold }
}
