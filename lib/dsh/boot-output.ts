/** What dsh prints about the rows and bundles that it could not start. */

export interface BootError {
  /** dsh names a row by its id, by its module or by both. */
  id?: string
  module?: string
  reason: string
  /** The services that it waits for. */
  missing?: string[]
}

/** 0.1: a chain of causes names each enclosing row first, and the row at fault last. */
// …failed to apply loader entry ID (MODULE): REASON
const FAILED_ENTRY =
  /^.*failed to (?:apply|import) loader entry (?<id>\S+) \((?<module>.*?)\): (?<reason>.*(?:\n\s*- .*)*)/gm
// MODULE: pending (waiting for services: A, B)
const PENDING_MODULE = /^\s*(?<module>\S+): pending \(waiting for services?: (?<missing>.*)\)/gm

/** 0.2 lists what did not activate in one form when it runs on, and in another when it gives up. */
const INACTIVE_LIST = /^dsh: warning: \d+ entr(?:y|ies) did not activate\n([\s\S]*)/m
// ID (MODULE): REASON    ID (MODULE): pending (waiting for service: A)
const INACTIVE_ROW =
  /^(?<id>\S+) \((?<module>\S*)\): (?:pending \(waiting for services?: (?<missing>.*)\)|(?<reason>.*(?:\n\s*- .*)*))/gm
// Three indented lines: `ID (required)`, `Package: MODULE` and REASON
const FAILED_ROW = /^ {2}(?<id>\S+)(?: \(required\))?\n {4}Package: (?<module>.*)\n {4}(?<reason>.*(?:\n\s*- .*)*)/gm
// A table under `Plugin  Missing services`, with rows of `ID (required)  A, B`
const WAITING_LIST = /^ {2}Plugin +Missing services\n((?: {2}\S.*\n?)*)/m
const WAITING_ROW = /^ {2}(?<id>\S+)(?: \(required\))? +(?<missing>.*)/gm
// dsh: disabling profile plugin row "ID": REASON    dsh: disabling profile plugin MODULE: REASON
const INCOMPATIBLE_ROW = /^dsh: disabling profile plugin (?:row "(?<id>.*?)"|(?<module>\S+)): (?<reason>.*)/gm

/** Node puts the offending line of a module before some errors. */
const SOURCE_EXCERPT = /(?<=failed to import: )\S+:\d+\n.*\n *\^*\n\s*/g

// dsh: skipping profile bundle "NAME": Error: REASON
const SKIPPED_BUNDLE = /^dsh: skipping profile bundle "(.*?)": (?:\w*Error: )?(?:dsh: )?(.*)/gm
const PROTOCOL_LINE = /^\{"jsonrpc".*\r?\n/gm
const STARTUP_LOG = /\s*^Full diagnostics: .*[\\/]startup-.*\.log\r?$/m

export const waiting = (missing: readonly string[]): string =>
  `it waits for the service ${missing.join(', ')}, which nothing provides`

/** dsh follows an incompatibility with advice on how to run the plugin anyway. */
const withoutAdvice = (reason: string) => reason.replace(/ Running it may cause .*/, '')

function matches(text: string | undefined, pattern: RegExp): BootError[] {
  return [...(text ?? '').matchAll(pattern)].map(({ groups: { id, module, reason = '', missing } = {} }) => {
    const services = missing?.split(', ')
    if (services) return { id, module, missing: services, reason: waiting(services) }
    return { id, module, reason: withoutAdvice(reason).replace(/^(failed to import: )?(?:Validation)?Error: /, '$1') }
  })
}

export function rowErrors(output: string): BootError[] {
  const text = output.replaceAll('\r\n', '\n').replace(SOURCE_EXCERPT, '')
  return [
    ...matches(text, FAILED_ENTRY),
    ...matches(text, PENDING_MODULE),
    ...matches(text, INCOMPATIBLE_ROW),
    ...matches(text.match(INACTIVE_LIST)?.[1], INACTIVE_ROW),
    ...matches(text, FAILED_ROW),
    ...matches(text.match(WAITING_LIST)?.[1], WAITING_ROW),
  ].filter(({ module }) => !module?.startsWith('cordis:'))
}

/** 0.2 boots without a bundle that it cannot use. */
export const skippedBundles = (output: string): { name: string; reason: string }[] =>
  [...output.matchAll(SKIPPED_BUNDLE)].map(([, name = '', reason = '']) => ({ name, reason: withoutAdvice(reason) }))

/** The output without the line that names 0.2's log of a failed start, and what the SDK's server sends to its client. */
export const diagnosticsIn = (output: string): string => output.replace(PROTOCOL_LINE, '').replace(STARTUP_LOG, '')

const lacksPackage = ({ id, reason }: BootError, row: string) => id === row && reason.includes('Cannot find package')

/** pip's executable is built without the office suite that this row previews documents with. All else works without it. */
export const isExpectedOfWheel = (bootError: BootError): boolean => lacksPackage(bootError, 'office-to-pdf')

/** pip's executable cannot import a package of this row, and the web page does not load without it. */
export const breaksWebPage = (bootError: BootError): boolean => lacksPackage(bootError, 'workspace-controller')

/** dsh ends its refusal of a command by suggesting that the sandbox be given up, which we never pass on. */
export const withoutFullAccessAdvice = (refusal: string): string =>
  refusal.replace(/ — otherwise switch [^.]*danger-full-access/, '')
