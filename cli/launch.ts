/**
 * `node launch.cjs ENTRY ARGS…` is how the launchers run `supreme dsh ARGS…`. ENTRY is the dsh that `setup` found. If
 * that is still the home's dsh and there is nothing to say, it runs in this process, which spares it a second Node.
 * Its path is on the command line so that a running dsh can be told by it, however it was started.
 */
import { loadBundle } from './os/bundles.ts'

const [, , entry = '', ...args] = process.argv
const { environmentToStartHere }: typeof import('./commands/dsh.ts') = loadBundle('dsh')
const environment = environmentToStartHere(entry, args)
if (environment) {
  Object.assign(process.env, environment)
  loadBundle('start')
} else {
  process.argv.splice(2, 1, 'dsh')
  loadBundle('main')
}
