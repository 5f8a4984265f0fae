import type { Line } from './line.ts'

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
