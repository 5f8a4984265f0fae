/** dsh 0.2 sends its requests through the proxy that the environment names. 0.1 does not, so we tell its Node to. */

const VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY']

/** The Node releases that have `http.setGlobalProxyFromEnv`. */
export const PROXY_NODE_RANGE = '^24.14.0 || >=25.4.0'

/** The variable that names the proxy for requests to a model, and whether that is a kind that dsh and Node can use. */
export function proxyInUse(env = process.env): { variable: string; isUsable: boolean } | undefined {
  const variable = VARIABLES.find((name) => env[name]?.trim())
  return variable ? { variable, isUsable: /^\s*https?:\/\/\S+\s*$/i.test(env[variable] ?? '') } : undefined
}

/** Whoever set NODE_USE_ENV_PROXY has chosen already. We do not set it, because the agent's commands would inherit it. */
export const isProxyLeftToUs = (): boolean =>
  Boolean(proxyInUse()?.isUsable) && process.env.NODE_USE_ENV_PROXY === undefined

/** Runs in dsh's process. As on 0.2, a server on this machine is never reached through the proxy. */
export function useProxy(): void {
  if (!isProxyLeftToUs()) return
  const { env } = process
  const direct = [env.no_proxy || env.NO_PROXY, 'localhost,127.0.0.1,::1,[::1]'].filter(Boolean)
  const http = process.getBuiltinModule('node:http') as { setGlobalProxyFromEnv?(env: NodeJS.ProcessEnv): void }
  try {
    http.setGlobalProxyFromEnv?.({ ...env, no_proxy: direct[0] === '*' ? '*' : direct.join() })
  } catch {
    process.stderr.write('supreme: HTTP_PROXY or HTTPS_PROXY is not an http address, so dsh connects directly.\n')
  }
}
