import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { ancestry, entriesOf } from '../../../lib/paths.ts'
import { valueAt } from '../../profile/keys.ts'
import type { Profile } from '../../profile/read.ts'
import type { Surface } from './rules.ts'

export interface AuditScope {
  home: string
  workspace: string
  profiles: readonly Profile[]
}

export interface SurfaceFile {
  file: string
  surface: Surface
  /** It is a folder that was not searched to its end. */
  isTooLarge?: boolean
}

const INSTRUCTION_FILE = /^(?:AGENTS|CLAUDE)(?:\.local)?\.md$/
const AGENT_FILE = /\.(?:md|txt|ya?ml|json|(?:ba|z)?sh|ps1|py|[cm]?[jt]s)$/i
const GENERATED_FOLDER = /^(?:node_modules|\.git|\.?venv|__pycache__|\.cache)$/
/** The nearest folders come first, so in a huge workspace only the deepest are left out. */
export const MAX_FOLDERS = 5000

/** Where dsh, and the tools whose files it can be pointed at, keep each surface. A name ending in `/` is a folder. */
const IN_PROJECT: [Surface, string[]][] = [
  ['surface-prompts', ['.cursorrules', '.github/copilot-instructions.md', '.claude/commands/']],
  [
    'surface-hooks',
    ['hooks.json', '.dsh/hooks.json', '.codex/hooks.json', '.claude/settings.json', '.claude/settings.local.json'],
  ],
  ['surface-mcp', ['.mcp.json', 'mcp.json', '.dsh/mcp.json', '.cursor/mcp.json', '.vscode/mcp.json']],
  ['surface-secrets', ['.env', '.env.local']],
  ['surface-agent-files', ['.dsh/skills/', '.agents/skills/', '.claude/skills/', '.claude/agents/']],
]
const IN_HOME: [Surface, string[]][] = [
  ['surface-prompts', ['AGENTS.md', 'cordis.patch.yml']],
  ['surface-permissions', ['settings.yaml']],
  ['surface-agent-files', ['skills/', '.agent-presets/']],
]
const IN_AGENTS_HOME: [Surface, string[]][] = [
  ['surface-prompts', ['AGENTS.md']],
  ['surface-agent-files', ['skills/']],
]
const IN_PROFILE: [Surface, string[]][] = [
  ['surface-prompts', ['cordis.patch.yml']],
  ['surface-agent-files', ['package.json']],
]

/** Skills are often links, so a link is followed directly under the root, where it cannot loop. */
function filesUnder({ file: root, surface }: SurfaceFile, name: RegExp, followLinks: boolean): SurfaceFile[] {
  const files: string[] = []
  const folders = [root]
  for (const [index, folder] of folders.entries()) {
    if (index === MAX_FOLDERS) break
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name)
      const isLinkedFolder =
        followLinks && index === 0 && entry.isSymbolicLink() && existsSync(path) && statSync(path).isDirectory()
      if (entry.isDirectory() || isLinkedFolder) {
        if (!GENERATED_FOLDER.test(entry.name)) folders.push(path)
      } else if (name.test(entry.name)) files.push(path)
    }
  }
  const found = files.map((file) => ({ file, surface }))
  return folders.length > MAX_FOLDERS ? [...found, { file: root, surface, isTooLarge: true }] : found
}

const sourcesIn = (root: string, table: [Surface, string[]][]): SurfaceFile[] =>
  table.flatMap(([surface, names]) =>
    names.flatMap((name) => {
      const source = { file: join(root, name), surface }
      return name.endsWith('/') ? filesUnder(source, AGENT_FILE, true) : source
    }),
  )

/** The workspace and its parents up to the repository's root, which is as far as dsh looks. */
function projectFolders(workspace: string): string[] {
  const folders = ancestry(workspace)
  const root = folders.findIndex((folder) => existsSync(join(folder, '.git')))
  return root < 0 ? [workspace] : folders.slice(0, root + 1)
}

const hookFiles = ({ profiles, workspace }: AuditScope): SurfaceFile[] =>
  profiles
    .flatMap(({ rows }) => rows)
    .flatMap(({ entry }) => {
      const path = String(entry.name).includes('hooks') && valueAt(entry.config, ['configPath'])
      return typeof path === 'string' ? { file: resolve(workspace, path), surface: 'surface-hooks' } : []
    })

/** Every file to audit, each once. */
export function findSources(scope: AuditScope): SurfaceFile[] {
  const { home, workspace, profiles } = scope
  const projects = projectFolders(workspace)
  const above = projects.flatMap((folder) =>
    entriesOf(folder).flatMap(({ name }) => (INSTRUCTION_FILE.test(name) ? join(folder, name) : [])),
  )
  const bundlePatches = profiles
    .flatMap(({ bundles }) => bundles)
    .filter(({ name }) => !name.startsWith('@deepseek-ai/'))
    .flatMap(({ patchFiles }) => patchFiles.map(({ file }) => file))
  const asPrompt = (file: string): SurfaceFile => ({ file, surface: 'surface-prompts' })
  const all: SurfaceFile[] = [
    ...above.map(asPrompt),
    ...filesUnder(asPrompt(workspace), INSTRUCTION_FILE, false),
    ...bundlePatches.map(asPrompt),
    ...projects.flatMap((folder) => sourcesIn(folder, IN_PROJECT)),
    ...sourcesIn(home, IN_HOME),
    ...sourcesIn(process.env.DSH_AGENTS_HOME || join(homedir(), '.agents'), IN_AGENTS_HOME),
    ...profiles.flatMap(({ dir }) => sourcesIn(dir, IN_PROFILE)),
    ...hookFiles(scope),
  ]
  const unique = new Map(all.map((source) => [source.file, source]))
  return [...unique.values()].filter(({ file }) => existsSync(file))
}
