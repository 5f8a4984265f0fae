import { run } from '../../test/rig/process.ts'
import { runtimeEnv } from '../../test/rig/runtime.ts'
import { type Figure, race, ratio, succeeding } from './harness.ts'

type Environment = Record<string, string | undefined>

/**
 * A command against `node -e 0`. Node reads NODE_EXTRA_CA_CERTS at every start, which raises the floor and
 * flatters the ratio, so where it is set a command with a target is timed both ways.
 */
export async function* againstNode(
  name: string,
  command: (env: Environment) => ReturnType<typeof run>,
  atMost?: number,
  floor = process.execPath,
): AsyncIterable<Figure> {
  const settings: [note: string, change: Environment][] = [['', { NODE_EXTRA_CA_CERTS: undefined }]]
  if (atMost && process.env.NODE_EXTRA_CA_CERTS) settings.push([', both with `NODE_EXTRA_CA_CERTS`', {}])
  for (const [note, change] of settings) {
    const env = { ...runtimeEnv(), ...change }
    const { ours, node } = await race(
      { ours: () => succeeding(command(env)), node: () => succeeding(run(floor, ['-e', '0'], { env })) },
      15,
    )
    yield ratio(`${name}, against \`node -e 0\`${note}`, ours, node, { atMost })
  }
}
