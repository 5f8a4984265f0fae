// One running dsh for many of a file's tests. Each has its own home, config, records and sessions, and our plugins are
// loaded anew for it. A test of a boot, an exit, a restart, stderr or further rows starts its own dsh, through `cold`.
import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after } from 'node:test'
import { parse } from 'yaml'
import { type HomeOptions, linkedHome } from './home.ts'
import { type Script, scriptedModel } from './model.ts'
import { SOURCE } from './runtime.ts'
import { scratch } from './scratch.ts'
import { sendJson, serve } from './server.ts'

async function boot() {
  let script: Script = []
  const model = await scriptedModel((request) => (Array.isArray(script) ? script[request.step] : script(request)))
  // The driver asks for work whenever it is idle.
  const driver = new EventEmitter()
  const { url } = await serve((_body, response) => driver.emit('idle', response))
  const row = { id: 'driver', name: new URL('warm-driver.ts', import.meta.url).href, config: { url } }
  const runner = ['headless-startup', 'headless-runner'].map((id) => ({ id, disabled: true }))
  const home = linkedHome({ source: 'wheel', profiles: ['headless'], rows: [...runner, { insert: [row] }] })
  const { child, done } = home.startDsh(['--profile', 'headless'], { env: model.env, timeout: 900_000 })
  const ended = done.then(({ output }) => Promise.reject(new Error(`dsh has ended: ${output}`)))
  const whenIdle = async () => (await Promise.race([once(driver, 'idle'), ended]))[0]
  let idle = whenIdle()

  async function play(job: object, replies: Script) {
    script = replies
    const report = join(scratch(), 'report.json')
    sendJson(await idle, { ...job, report })
    idle = whenIdle()
    await idle
    const [requests, sideRequests, searches] = [model.requests, model.sideRequests, model.searches].map((seen) =>
      seen.splice(0),
    )
    const results = requests.at(-1)?.results ?? []
    return { requests, sideRequests, searches, results, ...JSON.parse(readFileSync(report, 'utf8')) }
  }
  return { child, play }
}

let running: ReturnType<typeof boot> | undefined

after(async () => (await running)?.child.kill('SIGKILL'))

/** As `linkedHome`, but its conversations take place in a headless dsh that is already running, one at a time. */
export function warmHome(options: HomeOptions = {}) {
  const cold = linkedHome(options)
  const { home, workspace, records, audit, supreme } = cold
  const rows = parse(readFileSync(join(home, 'profiles/headless/cordis.patch.yml'), 'utf8'))

  async function converse(inputs: string[], script: Script = []) {
    assert.equal(options.rows, undefined, 'A running dsh takes no further rows. Use `cold`.')
    // Reloading our rows in this way does not work on 0.1, so each conversation there has its own boot.
    if ((options.source ?? SOURCE) === 'npm') return cold.converse(inputs, script, { profile: 'headless' })
    running ??= boot()
    return (await running).play({ home, workspace, rows, inputs }, script)
  }

  /** One prompt. `end` is how its last turn ended. */
  async function turn(script: Script = []) {
    const result = await converse(['Do the task'], script)
    return { ...result, end: result.answers[0] }
  }
  return { home, workspace, records, audit, supreme, converse, turn, cold }
}
