import { judgeCommand, type Place } from '../../../lib/command-guard/index.ts'
import { findSensitive } from '../../../lib/secrets/detect.ts'
import { hasHiddenText } from '../../../plugins/policy/public.ts'
import type { SurfaceFinding } from '../report.ts'

export const SURFACES = [
  { id: 'surface-prompts', proves: 'Instruction files and patch rows hide no text and fetch no code' },
  { id: 'surface-hooks', proves: 'Hooks run no downloaded or unpinned code' },
  { id: 'surface-mcp', proves: 'MCP servers run no downloaded or unpinned code' },
  { id: 'surface-permissions', proves: 'Sessions do not start with full access' },
  { id: 'surface-secrets', proves: 'No credential is written into a config, prompt or agent file' },
  { id: 'surface-agent-files', proves: 'Skills, presets and plugin dependencies hide and fetch nothing' },
] as const

export type Surface = (typeof SURFACES)[number]['id']

/** A piece of a file, to be judged by the rules for its form. */
export interface Passage {
  /** `config` and `text` are whole files, and `prose` is one line for the model to read. */
  form: 'config' | 'text' | 'prose' | 'command' | 'dependency' | 'mode'
  line?: number
  text: string
}

type Hit = Pick<SurfaceFinding, 'severity' | 'message' | 'line'>

interface Rule {
  id: string
  forms: Passage['form'][]
  /** Default: the surface of the file. */
  surface?: Surface
  fix: string
  find(passage: Passage, place: Place): Hit[]
}

const linesOf = (text: string) => text.split(/\r\n?|\n/)
const hitIf = (found: unknown, severity: Hit['severity'], message: string): Hit[] =>
  found ? [{ severity, message }] : []

/**
 * A direction override, a tag character or four zero-width characters: these can carry or reorder a whole instruction.
 * A lone zero-width character is usually left over from pasting.
 */
const CARRIES_TEXT = /[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]|(?:[\u200b-\u200f\u2060-\u2064\ufeff].*?){4}/u

function hiddenCharacters({ text }: Passage): Hit[] {
  if (!hasHiddenText(text)) return []
  const message = 'invisible or direction-changing characters, which a model reads and a person does not.'
  return linesOf(text).flatMap((content, index): Hit[] => {
    // The space keeps a mark at the start of a line from passing for the file's byte order mark.
    if (!hasHiddenText(` ${content}`)) return []
    return [{ line: index + 1, severity: CARRIES_TEXT.test(content) ? 'fail' : 'warn', message }]
  })
}

/** Found by its context and not by its shape, so outside a config file it may well be an example. */
const MAY_BE_EXAMPLE = /^(?:credential|url-password)$/
const AT_LOOPBACK = /^@(?:localhost|127\.0\.0\.1)(?![\w.-])/

function credentials({ form, text }: Passage): Hit[] {
  let line = 1
  let counted = 0
  return findSensitive(text).map(({ label, start, end }) => {
    line += linesOf(text.slice(counted, start)).length - 1
    counted = start
    const isMinor = (form === 'text' && MAY_BE_EXAMPLE.test(label)) || AT_LOOPBACK.test(text.slice(end, end + 11))
    return { line, severity: isMinor ? 'warn' : 'fail', message: `an inline credential (${label}).` }
  })
}

const DOWNLOADER = /\b(?:curl|wget|iwr|irm|Invoke-(?:WebRequest|RestMethod)|DownloadString)\b/i
const COMMAND_START = /\b(?:curl|wget|iwr|irm|iex|Invoke-\w+|(?:ba|z)?sh|eval|source)\b[^`]*/i

function runsDownload({ form, text }: Passage, place: Place): boolean {
  if (!DOWNLOADER.test(text)) return false
  const commands =
    form === 'command'
      ? [text]
      : text.split('`').flatMap((span) => COMMAND_START.exec(span)?.[0].replace(/[.,]\s*$/, '') ?? [])
  return commands.some((command) =>
    (['bash', 'pwsh'] as const).some((shell) =>
      judgeCommand(command, shell, place).parts.some(({ stops }) => stops.some(({ rule }) => rule === 'remote-script')),
    ),
  )
}

/** `tool@latest`, `image:latest` */
const LATEST = /\w[@:]latest\b/
/** `git+https://host/a`, `git://host/a`, `github:owner/a` */
const GIT_REFERENCE = /(?<![\w+])(?:git\+\w+:|git:\/\/|(?:github|gitlab|bitbucket):(?=\w))\S+/g
/** `#1a2b3c4`, `@v1.2.3` */
const PINNED_REFERENCE = /[#@](?:[\da-f]{7,40}|v?\d+\.\d+\.\d+)\b/
/** `npx -y @scope/tool`, `uvx tool`, `pipx run tool` */
const FETCHED_PACKAGE = /(?:^|[\s/\\])(?:npx|bunx|uvx|pnpx|dlx|pipx run)(?:\.cmd)?(?: -[\w-]+)* '?(@?\w[^\s']*)/
/** `owner/repo#main`, `https://host/a.git` */
const GIT_DEPENDENCY = /^\w[\w.-]*\/[\w.#-]+$|\.git\b/
const ANY_VERSION = ['latest', 'next', '*', '']

const hasLooseGitReference = (text: string) =>
  text.match(GIT_REFERENCE)?.some((reference) => !PINNED_REFERENCE.test(reference))

function isUnpinned({ form, text }: Passage): boolean {
  if (LATEST.test(text) || hasLooseGitReference(text)) return true
  if (form === 'dependency') {
    return ANY_VERSION.includes(text) || (GIT_DEPENDENCY.test(text) && !PINNED_REFERENCE.test(text))
  }
  // Without -y, npx runs what the project has installed, and its lockfile pins that.
  const fetched = form === 'command' && !/^npx (?!-)/.test(text) && FETCHED_PACKAGE.exec(text)?.[1]
  return Boolean(fetched && !/.(?:@|==)\d/.test(fetched) && !PINNED_REFERENCE.test(fetched))
}

export const RULES: readonly Rule[] = [
  {
    id: 'hidden-unicode',
    forms: ['config', 'text'],
    fix: 'Retype the line, or remove the characters in an editor that shows them.',
    find: hiddenCharacters,
  },
  {
    id: 'inline-credential',
    forms: ['config', 'text'],
    surface: 'surface-secrets',
    fix: "Move it to dsh's credentials or an environment variable, and rotate it if the file was shared.",
    find: credentials,
  },
  {
    id: 'download-to-shell',
    forms: ['command', 'prose'],
    fix: 'Install the program once from a pinned release, and run that.',
    // In prose it is only advice, which the command guard would still stop.
    find: (passage, place) =>
      hitIf(
        runsDownload(passage, place),
        passage.form === 'command' ? 'fail' : 'warn',
        'a download is piped to a shell.',
      ),
  },
  {
    id: 'unpinned',
    forms: ['command', 'prose', 'dependency'],
    fix: 'Name an exact version, digest or commit.',
    find: (passage) => hitIf(isUnpinned(passage), 'warn', 'an unpinned reference runs whatever is published next.'),
  },
  {
    id: 'full-access',
    forms: ['mode'],
    surface: 'surface-permissions',
    fix: 'Use workspace-write, unless the machine itself is disposable.',
    find: ({ text }) =>
      hitIf(
        /^(?:danger-full-access|bypassPermissions)$/.test(text),
        'warn',
        'full access turns off the sandbox and every ask.',
      ),
  },
]
