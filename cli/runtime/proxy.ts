/** dsh 0.2 sends its requests through the proxy that the environment names. 0.1 does not, so we tell its Node to. */
import satisfies from 'semver/functions/satisfies.js'

const VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY']

/** The Node releases that have `http.setGlobalProxyFromEnv`. */
export const PROXY_NODE_RANGE = '^24.14.0 || >=25.4.0'

/** The variable that names the proxy for requests to a model, and whether that is a kind that dsh and Node can use. */
export function proxyInUse(env = process.env): { variable: string; isUsable: boolean } | undefined {
  const variable = VARIABLES.find((name) => env[name]?.trim())
  return variable ? { variable, isUsable: /^\s*https?:\/\/\S+\s*$/i.test(env[variable] ?? '') } : undefined
}

/** As on 0.2, a server on this machine is never reached through the proxy. The address stays out of the command line. */
const CODE = `
const { env } = process
const no_proxy = [env.no_proxy || env.NO_PROXY, 'localhost,127.0.0.1,::1,[::1]'].filter(Boolean)
try {
  process.getBuiltinModule('http').setGlobalProxyFromEnv({ ...env, no_proxy: no_proxy[0] === '*' ? '*' : no_proxy.join() })
} catch {
  process.stderr.write('supreme: HTTP_PROXY or HTTPS_PROXY is not an http address, so dsh connects directly.\\n')
}`

/** A flag, because the agent's commands would inherit NODE_USE_ENV_PROXY. Whoever set that has chosen already. */
export function proxyFlags(nodeVersion: string): string[] {
  const isNeeded = proxyInUse()?.isUsable && process.env.NODE_USE_ENV_PROXY === undefined
  if (!isNeeded || !satisfies(nodeVersion, PROXY_NODE_RANGE)) return []
  return [`--import=data:text/javascript,${encodeURIComponent(CODE)}`]
}
