import { type ConfigIssue, issueText } from '../../lib/config.ts'
import { PACKAGE_NAME, POLICY_ROW } from '../../lib/vocabulary.ts'
import { isExpression } from '../../lib/yaml.ts'
import { Failure } from '../os/failure.ts'
import type { Choices } from './choices.ts'
import { compositionOf } from './compositions.ts'
import { startsWith } from './keys.ts'
import { type Composed, composeLayers, type Layer } from './layers.ts'
import type { Patch } from './patch-file.ts'
import { pluginSettings } from './plugin-configs.ts'
import { fileLineText } from './problem.ts'
import type { Profile } from './read.ts'
import { chosenBy, fieldPath, originsOf, type RowSource, settingsOf, sourcesOf } from './rows.ts'

const CORRECT_IT =
  'Correct it and run this again, naming any file that you correct with --with; nothing was changed. To forget an earlier choice, pass it to --unset.'

const refusal = (problem: string, fix = CORRECT_IT) => new Failure('config', problem, fix)

/** False before dsh is installed, when an id that matches nothing may yet be one of its rows. */
export const knowsAllRows = ({ bundles }: Profile): boolean =>
  bundles.every(({ name, patchFiles }) => name === PACKAGE_NAME || patchFiles.length > 0)

/** A team's file may name rows that only some profiles have. That is left to a warning, unless the row is meant for us. */
function refuseStrayRows(tree: Composed, sources: readonly RowSource[], profile?: Profile): void {
  for (const { kind, subject = '', message, fix, other } of tree.problems.filter(({ file }) => !file)) {
    if (kind === 'duplicate-insert') {
      throw refusal(`A --with file inserts ${subject}, which ${other?.file || 'another'} inserts too.`, fix)
    }
    const source = chosenBy(sources, subject, ['id']) ?? 'A --with file'
    const own = profile?.byId.get(subject)?.origin
    if (kind === 'unmatched-id' && (own?.layer === 'profile' || own?.layer === 'home')) {
      throw refusal(
        `${source}: ${subject} is your own row, which comes after ours.`,
        `Edit it at ${fileLineText(own)}.`,
      )
    }
    if (!subject || subject.startsWith('supreme') || (source === '--set' && profile && knowsAllRows(profile))) {
      throw refusal(profile ? `${source}, in profile ${profile.name}: ${message}` : `${source}: ${message}`, fix)
    }
  }
}

type RowIssue = ConfigIssue & { row: string }

function rowIssues(tree: Composed, choices: Choices): RowIssue[] {
  const found = pluginSettings(tree).flatMap(({ id, issues }) => issues.map((issue) => ({ row: id, ...issue })))
  const refuse = (row: string, key: string, message: string) => found.push({ row, path: [key], message })
  for (const { id, disabled = null } of choices.written) {
    const isSwitch = disabled === null || typeof disabled === 'boolean' || isExpression(disabled)
    if (!isSwitch) refuse(String(id), 'disabled', 'must be true or false.')
  }
  if (tree.byId.get(POLICY_ROW)?.entry.disabled)
    refuse(POLICY_ROW, 'disabled', 'no agent runs without the policy. To be rid of it, run "supreme remove".')
  if (compositionOf(tree) === 'lab' && choices.composition !== 'lab')
    refuse(POLICY_ROW, 'executionClass', 'LAB is allowed only in the lab composition.')
  return found
}

/** Names the choice that gave the list's entry or set the key or, if none did, the nearest key above it. */
function textWithSource({ row, ...issue }: RowIssue, sources: readonly RowSource[], rows: readonly Patch[]): string {
  const keys = issue.path.map(String)
  const entry = settingsOf(rows).find(({ path, isEntry }) => isEntry && startsWith([row, ...keys], path))
  const nearest = keys.map((_, depth) => chosenBy(sources, row, fieldPath(keys.slice(0, depth + 1)))).findLast(Boolean)
  const source = entry ? `${entry.name} of ${originsOf(sources).get(entry.name) ?? nearest}` : nearest
  return source ? `${issueText(row, issue)} (from ${source})` : issueText(row, issue)
}

/** Throws a `Failure` unless our rows, taken alone, are ones that the plugins accept. */
export function validateChoices(choices: Choices, bundles: readonly Layer[], profile?: Profile): void {
  const sources = sourcesOf(choices)
  const tree = composeLayers([...bundles, { layer: 'supreme', file: '', patches: choices.written }])
  refuseStrayRows(tree, sources, profile)
  const issues = rowIssues(tree, choices)
  if (issues.length > 0)
    throw refusal(issues.map((issue) => textWithSource(issue, sources, choices.written)).join('\n'))
}
