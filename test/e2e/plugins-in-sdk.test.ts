// The plugins inside pip's executable, driven by DeepSeek's Python SDK.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { linkedHome } from '../rig/home.ts'
import { call, scriptedModel } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { needsPip } from '../rig/programs.ts'
import { scratch } from '../rig/scratch.ts'
import { serve } from '../rig/server.ts'

const { python, skip } = needsPip()
const provider = 'deepseek-official'
const nativeCache = scratch()

const ONE_TASK = `
import json, os, sys
from deepseek_harness import DeepSeekHarness
with DeepSeekHarness(dsh_home=os.environ["DSH_HOME"], profile=sys.argv[1]) as harness:
    print(json.dumps([event["data"]["reason"] for event in harness.run("Go").events if event["type"] == "turn/end"]))`

async function runTask(home, profile, script = []) {
  const model = await scriptedModel(script)
  const env = { DSH_HOME: home.home, PKG_NATIVE_CACHE_PATH: nativeCache, ...model.env }
  const { code, stdout, output } = await run(python, ['-c', ONE_TASK, profile], { cwd: home.workspace, env })
  assert.equal(code, 0, output)
  return { requests: model.requests, end: JSON.parse(stdout).at(-1) }
}

test("a refusal's command works as pasted, in a home that has no launcher", { skip }, async () => {
  const home = linkedHome({ profiles: ['sdk'], grants: [] })
  const { end } = await runTask(home, 'sdk')
  const printed = /^ {2}(.* allow route .*)$/m.exec(end.error.message)[1]
  assert.equal((await run('sh', ['-c', printed])).code, 0, printed)
  assert.equal((await runTask(home, 'sdk')).end.kind, 'completed')
})

const WORK = {
  sdk: {
    validator: { type: 'regex', path: 'out.txt', pattern: 'ok' },
    write: (content) => call('write', { file_path: 'out.txt', content }),
  },
  'sdk-minimal': {
    validator: { type: 'command-exit', command: 'test -z "$DEEPSEEK_API_KEY" && grep ok out.txt' },
    write: (content) => call('bash', { command: `echo ${content} > out.txt` }),
  },
}

for (const [profile, { validator, write }] of Object.entries(WORK)) {
  test(`in ${profile}, every plugin acts, and its records land although traces hang`, { skip }, async () => {
    const silent = await serve(() => {})
    const home = linkedHome({
      profiles: [profile],
      composition: 'lab',
      config: {
        'supreme-policy': {
          routes: { [`${provider}/*`]: { costClass: 'FREE_CONFIRMED' } },
          reasoningTracePolicy: 'OFF',
        },
        'supreme-observability': { otlp: { endpoint: silent.url }, batch: { exitTimeoutMs: 4000 } },
        'supreme-router': { candidates: [{ provider, models: [{ model: 'a' }, { model: 'b' }] }] },
        'supreme-memory-policy': { projectKnowledge: [{ text: 'Tabs, not spaces.' }] },
        'supreme-verifier': { validators: [{ id: 'ok', required: true, ...validator }] },
        'supreme-workflow-policy': { progress: { circuit: { repeatThreshold: 1 } } },
      },
    })
    const look = call('working_directory', {})
    const script = [look, look, write('no'), { text: 'done' }, write('ok')]
    const throttled = { status: 429, headers: { 'retry-after': '60' } }
    const { end, requests } = await runTask(home, profile, ({ model, step }) =>
      model === 'a' ? throttled : script[step],
    )
    assert.equal(end.kind, 'completed', JSON.stringify(end))
    assert.match(requests.at(-1).prompt, /Tabs, not spaces/)
    assert.match(requests.at(-1).results[1], /rule circuit/)
    assert.deepEqual(
      home.audit('verification').map(({ verificationStatus }) => verificationStatus),
      ['FAIL', 'PASS'],
    )
    const [{ model, evidenceBacked, dshVersion, profile: recorded }] = home.records('runs')
    assert.deepEqual([model, evidenceBacked, recorded], ['b', true, profile])
    assert.match(dshVersion, /^0\.[2-9]/)
    assert.deepEqual([home.records('spend').length, home.audit('turn_end').length], [6, 1])
  })
}
