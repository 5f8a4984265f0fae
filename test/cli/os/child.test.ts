import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { describeEnding, runChild } from '../../../cli/os/child.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { start } from '../../rig/process.ts'
import { scratch } from '../../rig/scratch.ts'

const node = process.execPath
const posixOnly = { skip: process.platform === 'win32' }

/** A child whose own child holds a connection to us for as long as it lives. */
async function family() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const grandchild = `require('net').connect(${server.address().port}, '127.0.0.1')`
  const child = `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(grandchild)}], { stdio: 'inherit' })`
  const started = once(server, 'connection').finally(() => server.close())
  const ended = started.then(
    ([socket]) =>
      new Promise((resolve) =>
        socket
          .on('error', () => {})
          .on('close', resolve)
          .resume(),
      ),
  )
  return { args: ['-e', child], started, ended }
}

function parentOf(args: string[]) {
  const source = `
    import { runChild } from ${JSON.stringify(new URL('../../../cli/os/child.ts', import.meta.url))}
    await runChild(process.execPath, ${JSON.stringify(args)}).catch((error) => console.log(error.step))`
  const file = join(scratch({ 'parent.mts': source }), 'parent.mts')
  return start(node, ['--import', 'tsx', file], { cwd: packageRoot })
}

test('both streams and the exit code are kept', async () => {
  const result = await runChild(node, ['-e', 'console.log("ü"); console.error("b"); process.exitCode = 3'])
  assert.deepEqual([result.code, result.stdout, result.stderr], [3, 'ü\n', 'b\n'])
  assert.match(describeEnding('it', result), /^it exited with code 3:\n(ü\nb|b\nü)$/)
})

test('a program that cannot start says why', async () => {
  const result = await runChild(join(scratch(), 'absent'), [])
  assert.equal(result.code, null)
  assert.match(describeEnding('it', result), /^it could not start \(.*ENOENT\)/)
})

test('a deadline ends the child', async () => {
  const { code, timedOut, ending } = await runChild(node, ['-e', 'setInterval(() => {}, 1e3)'], { deadlineMs: 100 })
  assert.deepEqual([code, timedOut, ending], [null, true, 'did not finish in 0.1 s'])
})

test('endless output keeps only its end', async () => {
  const { stdout } = await runChild(node, ['-e', 'process.stdout.write("x".repeat(20 << 20) + "end")'])
  assert.ok(stdout.endsWith('end') && stdout.length <= 8 << 20)
})

test('aborting kills the whole tree', async () => {
  const { args, started, ended } = await family()
  const stop = new AbortController()
  const running = runChild(node, args, { signal: stop.signal })
  await started
  stop.abort()
  assert.notEqual((await running).code, 0)
  await ended
})

test('Ctrl-C kills the tree and reaches the caller as a failure', posixOnly, async () => {
  const { args, started, ended } = await family()
  const parent = parentOf(args)
  await started
  parent.child.kill('SIGINT')
  assert.equal((await parent.done).stdout, 'interrupted\n')
  await ended
})

test('the tree dies even when we are killed outright', posixOnly, async () => {
  const { args, started, ended } = await family()
  const parent = parentOf(args)
  await started
  parent.child.kill('SIGKILL')
  await ended
})
