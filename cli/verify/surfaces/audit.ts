import { homedir } from 'node:os'
import { basename } from 'node:path'
import { judgeCommand, type Place, placeOf } from '../../../lib/command-guard/index.ts'
import { counted } from '../../../lib/text.ts'
import type { Check, HomeSubject } from '../../health/check.ts'
import { enabledRowsOf, keyOrigin, textAt } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { readSource } from '../../profile/read-file.ts'
import { type Answer, pass, skip } from '../../terminal/findings.ts'
import type { SurfaceFinding } from '../report.ts'
import { type Located, passagesOf } from './passages.ts'
import { RULES, SURFACES, type Surface } from './rules.ts'
import { type AuditScope, findSources, MAX_FOLDERS, type SurfaceFile } from './sources.ts'

const MODE_VARIABLE = 'DSH_PERMISSION_MODE'
const SHOWN_FINDINGS = 20

/** Gathers findings, and for each surface the files that had something to judge. */
class Audit {
  readonly findings: SurfaceFinding[] = []
  readonly read = new Map<Surface, Set<string>>(SURFACES.map(({ id }) => [id, new Set()]))
  readonly #place: Place
  readonly #opened = new Set<string>()

  constructor({ home, workspace }: AuditScope) {
    this.#place = placeOf({ workspace, home: homedir(), dshHome: home })
  }

  file({ file, surface }: SurfaceFile): void {
    if (this.#opened.has(file)) return
    this.#opened.add(file)
    const text = readSource(file)
    if (typeof text === 'string') {
      for (const passage of passagesOf(file, text.replace(/^\ufeff/, ''))) this.passage({ file, surface }, passage)
    } else if (text.kind !== 'missing' && !basename(file).startsWith('.env')) {
      // A `.env` that is no file is a Python environment.
      const message = `not audited, because ${text.message}`
      this.findings.push({ gate: surface, rule: 'unreadable', severity: 'warn', file, message, fix: text.fix })
    }
  }

  passage({ file, ...source }: SurfaceFile, passage: Located): void {
    const surface = passage.surface ?? source.surface
    for (const { id, forms, surface: gate = surface, fix, find } of RULES) {
      if (!forms.includes(passage.form)) continue
      this.read.get(gate)?.add(file)
      for (const hit of find(passage, this.#place)) {
        // dsh reads keys from a workspace's .env, so there they are only within the agent's reach.
        const severity = source.surface === 'surface-secrets' ? 'warn' : hit.severity
        this.findings.push({ gate, rule: id, file, line: passage.line, ...hit, severity, fix })
      }
    }
    if (passage.form !== 'command' || surface === 'surface-agent-files') return
    const command = passage.text.replace(/\$\{?CLAUDE_PROJECT_DIR\}?/g, '.')
    for (const script of judgeCommand(command, 'bash', this.#place).scripts) this.file({ file: script, surface })
  }
}

/** dsh's own bundles are not read as files, but the one for sdk-minimal turns the sandbox off. */
function stockModes({ profiles }: AuditScope): Map<string, Located> {
  const modes = new Map<string, Located>()
  for (const row of profiles.flatMap((profile) => enabledRowsOf(profile, 'dsh-sandbox-policy'))) {
    const text = textAt(row, 'mode')
    const origin = keyOrigin(row, ['mode'])
    if (text && origin?.bundle?.startsWith('@deepseek-ai/')) {
      modes.set(origin.file, { form: 'mode', line: origin.line, text })
    }
  }
  return modes
}

const incomplete = ({ file, surface }: SurfaceFile): SurfaceFinding => ({
  gate: surface,
  rule: 'incomplete',
  severity: 'warn',
  file,
  message: `only the nearest ${counted(MAX_FOLDERS, 'folder')} were audited`,
  fix: `Run "supreme verify ${surface}" in each of its largest folders.`,
})

/** Reads the files that steer an agent or run beside it. Nothing is run, and no finding quotes a file. */
export function auditSurfaces(scope: AuditScope): Audit {
  const audit = new Audit(scope)
  for (const source of findSources(scope)) {
    if (source.isTooLarge) audit.findings.push(incomplete(source))
    else audit.file(source)
  }
  const modes = stockModes(scope).set(MODE_VARIABLE, { form: 'mode', text: process.env[MODE_VARIABLE] ?? '' })
  for (const [file, passage] of modes) audit.passage({ file, surface: 'surface-permissions' }, passage)
  return audit
}

function judgeSurface(surface: Surface, audit: Audit): Answer {
  const findings = audit.findings.filter(({ gate }) => gate === surface)
  // "fail" sorts before "warn".
  findings.sort((a, b) => a.severity.localeCompare(b.severity))
  const [worst] = findings
  if (worst) {
    const shown = findings.slice(0, SHOWN_FINDINGS).map((finding) => `${fileLineText(finding)}: ${finding.message}`)
    if (findings.length > shown.length) shown.push(`And ${findings.length - shown.length} more, which --json lists.`)
    const fixes = new Set(findings.map(({ fix }) => fix))
    return { status: worst.severity, detail: shown.join('\n'), fix: [...fixes].join('\n') }
  }
  const places = audit.read.get(surface)?.size
  if (!places) return skip('There is nothing of this kind to audit.')
  return pass(`Nothing found in ${counted(places, 'place')}.`)
}

export const SURFACE_CHECKS: readonly Check<HomeSubject & { audit: Audit }>[] = SURFACES.map((surface) => ({
  ...surface,
  run: ({ audit }) => judgeSurface(surface.id, audit),
}))
