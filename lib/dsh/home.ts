import type { Context } from '@deepseek-ai/cordis'
import type { Line } from './line.ts'

/** 0.1 reads it at every boot, and 0.2 imports it into a profile. */
export const SETTINGS_FILE = 'settings.yaml'
export const CREDENTIALS_FILE = '.credentials.yaml'
export const ENV_FILE = '.env'

/** What decides, in dsh's home, how the agent is configured and limited, and what it has done. */
export const GUARDED_ENTRIES = [
  SETTINGS_FILE,
  'cordis.patch.yml',
  ENV_FILE,
  CREDENTIALS_FILE,
  '.agent-presets',
  'profiles',
  'sessions',
  'storages',
]

/** What dsh takes only from the shell that starts it: whatever decides which code runs, or where requests go. */
const SHELL_ONLY = [
  /^(?:DSH|XDG|DYLD|BASH_FUNC)_/,
  /^(?:PATH|HOME|USERPROFILE|SHELL|ENV|BASH_ENV|SHELLOPTS|BASHOPTS|EDITOR|VISUAL|PAGER|BROWSER)$/,
  /^(?:NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|LD_(?:PRELOAD|LIBRARY_PATH|AUDIT))$/,
  /^(?:PERL5(?:OPT|LIB)|PYTHON(?:STARTUP|PATH|HOME)|RUBY(?:OPT|LIB)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS)$/,
  /^(?:GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|CONFIG_(?:GLOBAL|SYSTEM|COUNT))|SSH_ASKPASS)$/,
  /^(?:DEEPSEEK_(?:SEARCH_)?BASE_URL|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE)$/,
]

const PROXY = /^(?:HTTPS?|ALL|NO)_PROXY$/

/** Whether dsh refuses to start over a `.env` file that sets this. 0.2 lets the home's own file name a proxy. */
export function isShellOnly(variable: string, isHomesFile: boolean, line?: Line): boolean {
  const name = variable.toUpperCase()
  return PROXY.test(name) ? !(isHomesFile && line === '0.2') : SHELL_ONLY.some((pattern) => pattern.test(name))
}

/** Settings that our own programs need, and that name no code to run and no file to write. */
const INERT = /^(?:TZ|NODE_USE_(?:ENV_PROXY|SYSTEM_CA)|GIT_CONFIG_(?:NOSYSTEM|(?:KEY|VALUE)_\d+))$/

/**
 * The environment for a program that we start by ourselves. dsh loads a workspace's `.env` into its own, so there a
 * cloned repository can set `GIT_TRACE` to write any file, or `OPENSSL_CONF` to load its code.
 */
export const trustedEnvironment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => isShellOnly(name, false) || INERT.test(name)))

declare module '@deepseek-ai/cordis' {
  interface Context {
    launchEnvironment: { getFrom(name: string, sources: string[]): { value: string } | undefined }
    credentials: { resolve(reference: string): Promise<{ value: string; source: string } | undefined> }
  }
}

const storedKey = (ctx: Context, reference: string) =>
  ctx
    .get('credentials')
    ?.resolve(reference)
    .catch(() => undefined)

/**
 * A key by its name, from where dsh takes its own. 0.2's `headless` and `sdk-minimal` have no store of keys, and read
 * the environment, into which dsh has loaded the `.env` files.
 */
export const credentialOf = async (ctx: Context, reference: string): Promise<string | undefined> =>
  ctx.get('credentials') ? (await storedKey(ctx, reference))?.value : process.env[reference] || undefined

/** Reads the variables of the shell and of the home's `.env`. dsh loads a workspace's `.env` too, which anyone may write. */
export const operatorVariables = (ctx: Context) => (name: string) =>
  ctx.get('launchEnvironment')?.getFrom(name, ['process', 'user-env'])?.value.trim() || undefined

/** A key for a service that we send the user's work to. One from a workspace's `.env` may be a stranger's account. */
export async function operatorCredential(ctx: Context, reference: string): Promise<string | undefined> {
  const stored = await storedKey(ctx, reference)
  return stored && stored.source !== 'project-env' ? stored.value : operatorVariables(ctx)(reference)
}
