import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseCim, parsePs } from '../../../cli/os/processes.ts'
import { dshAmong } from '../../../cli/profile/running.ts'

test("ps output gives this home's booted profiles and their ages", { skip: process.platform === 'win32' }, () => {
  const output = `
  11    01:05 node /opt/homebrew/bin/dsh web HOME=/Users/a b PATH=/bin
  12 1-02:00:00 /a b/node /a b/@deepseek-ai/dsh/lib/bin.js --profile=team go DSH_HOME=~/.dsh HOME=/Users/a b
  13    00:01 node /opt/homebrew/bin/dsh web DSH_HOME=/elsewhere HOME=/Users/a b
  14    00:01 node /opt/homebrew/bin/dsh plugin --profile web add x HOME=/Users/a b
  15    00:01 node /opt/homebrew/bin/dsh web DSH_SUPREME_PROBE_STATE=/tmp/p HOME=/Users/a b
  16    00:01 node /x/scripts/supreme.cjs dsh web HOME=/Users/a b
  17    00:01 less /opt/homebrew/bin/dsh web HOME=/Users/a b`
  assert.deepEqual(dshAmong(parsePs(output, 100_000_000), '/Users/a b/.dsh'), [
    { pid: 11, profile: 'web', startedAt: 99_935_000 },
    { pid: 12, profile: 'team', startedAt: 6_400_000 },
  ])
})

test('on Windows every booted dsh counts', () => {
  const output = String.raw`7 1700 "C:\Program Files\nodejs\node.exe"  "C:\测 试\npm\\node_modules\@deepseek-ai\dsh\lib\bin.js" --profile "my team"
8 1800 node C:\app\server.js web`
  assert.deepEqual(dshAmong(parseCim(output.replaceAll('\n', '\r\n')), 'C:\\home'), [
    { pid: 7, profile: 'my team', startedAt: 1700 },
  ])
})

test("0.2 boots a profile by its bare name, and pip's executable needs no Node", {
  skip: process.platform === 'win32',
}, () => {
  const output = `
  21 00:01 node /bin/dsh headless go DSH_HOME=/h
  22 00:01 /a b/runtime/deepseek-harness-sdk-runtime-macos-arm64 --profile sdk DSH_HOME=/h
  23 00:01 /r/deepseek-harness-sdk-runtime-macos-arm64-rg needle DSH_HOME=/h
  24 00:01 node /bin/dsh web --dump-config-schema DSH_HOME=/h
  25 00:01 node /x/supreme.cjs setup --dsh /bin/dsh --profile web DSH_HOME=/h`
  const found = dshAmong(parsePs(output, 0), '/h').map(({ pid, profile }) => `${pid} ${profile}`)
  assert.deepEqual(found, ['21 headless', '22 sdk'])
})
