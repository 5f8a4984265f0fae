/** Loads a plugin's script as dsh's web page does, but with a stand-in for the browser. */
import { createContext, runInContext, Script } from 'node:vm'
import { messageOf } from '../../lib/values.ts'

const TIMEOUT_MS = 2000

/** Runs before the script. `anything` has every property, and can be called, constructed and turned into text. */
const BROWSER = `
  const anything = new Proxy(function () {}, {
    get(_, key) {
      if (key === Symbol.toPrimitive) return () => ((seen.hasGuessed = true), '')
      if (key === Symbol.iterator) return function* () {}
      return key === 'then' ? undefined : anything
    },
    set: () => true,
    apply: () => anything,
    construct: () => anything,
  })
  const seen = { registrations: [], needs: [] }
  const loader = { load: (registration) => void seen.registrations.push(registration) }
  for (const name of ['document', 'navigator', 'location', 'localStorage', 'console']) globalThis[name] = anything
  Object.assign(globalThis, { window: globalThis, self: globalThis, __ModuleLoader__: loader })
  seen`

const START = `{
  const { factory } = seen.registrations.find(({ id }) => id.replace(/\\/client$/, '') === packageName)
  const exports = factory((name) => (seen.needs.push(name), anything))
  const plugin = exports?.default ?? exports
  const inject = plugin?.inject ?? []
  seen.needs.push(...(Array.isArray(inject) ? inject : Object.keys(inject)))
  if (Object.hasOwn(plugin ?? {}, 'apply')) Promise.resolve(plugin.apply(anything, {})).catch((error) => (seen.error = error))
}`

interface Seen {
  registrations: { id?: unknown }[]
  needs: unknown[]
  /** The stand-in was turned into a text or a number, which was then surely not the right one. */
  hasGuessed?: boolean
  error?: unknown
}

export interface BundleTrial {
  /** What keeps it from loading in any browser. */
  fault?: string
  /** An error of its own that it threw as it started. The stand-in may be the cause. */
  thrown?: string
  /** The modules and services that it asked for. */
  needs: string[]
}

/** The engine's own errors, such as a TypeError, mostly mean that the stand-in fell short. */
function deliberateError({ error, hasGuessed }: Seen): string | undefined {
  const { name, message, code } = Object(error)
  return name === 'Error' && !code && !hasGuessed ? String(message) : undefined
}

/** A promise of the script's that fails must not end the command. One of ours still does. */
function ignoreItsRejections(reason: unknown, promise: Promise<unknown>): void {
  if (promise instanceof Promise) throw reason
}

export function tryBundle(packageName: string, source: string): BundleTrial {
  try {
    new Script(source)
  } catch (error) {
    return { fault: `it does not parse (${messageOf(error)})`, needs: [] }
  }
  process.off('unhandledRejection', ignoreItsRejections).on('unhandledRejection', ignoreItsRejections)
  const context = createContext({ packageName }, { microtaskMode: 'afterEvaluate' })
  const seen: Seen = runInContext(BROWSER, context)
  function run(code: string): void {
    try {
      runInContext(code, context, { timeout: TIMEOUT_MS })
    } catch (error) {
      seen.error = error
    }
  }
  run(source)
  const names = seen.registrations.map(({ id }) => String(id).replace(/\/client$/, ''))
  if (names.includes(packageName)) run(START)
  else if (names[0]) return { fault: `it registers as "${names[0]}", and not by the name of its package`, needs: [] }
  else if (!seen.error) return { fault: 'it does not register with window.__ModuleLoader__.load', needs: [] }
  return { thrown: deliberateError(seen), needs: [...seen.needs].filter((name) => typeof name === 'string') }
}
