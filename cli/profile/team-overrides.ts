/** Where the settings in force differ from what the `--with` files say, and which local choice makes them. */
import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../../lib/values.ts'
import { DECISIONS, type Decision, POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import { type Finding, pass, warn } from '../terminal/findings.ts'
import type { Choices } from './choices.ts'
import { keyText, startsWith } from './keys.ts'
import { type Composed, disabledBy, type Origin } from './layers.ts'
import { policyOf } from './policy.ts'
import { fileLineText } from './problem.ts'
import { mergeRows, originsOf, type RowSource, settingsOf, sourcesOf, valuesOf } from './rows.ts'
import { isPlain } from './team-files.ts'

export const OVERRIDE = 'override'

/** Each turns off a protection that a team's file relies on without naming it. */
const SWITCHES: [name: RegExp, ...off: unknown[]][] = [
  [/^supreme-policy\.(?:commandGuard|denyCircumventionGuard|secrets\.(?:redactResults|stopEgress))$/, false],
  [/^supreme-policy\.(?:budget\.mode|guardRules\..+)$/, 'monitor', 'off'],
  [/^supreme-policy\.allow(?:Paid|Trial)$/, true],
]

interface Override {
  /** The setting in force that makes the difference, from its row's id. */
  path: readonly string[]
  /** A sentence, less its subject. */
  effect: string
}

function difference(name: string, origin: string | undefined, was: unknown, now: unknown): string {
  if (now === undefined) return `takes out ${name} of ${origin}`
  const values = isPlain(was) && isPlain(now) ? `, from ${was} to ${now}` : ''
  return `overrides ${name} of ${origin}${values}`
}

const isMilder = (effect: Decision, than: Decision) => DECISIONS.indexOf(effect) < DECISIONS.indexOf(than)

/** The first rule that matches decides, so a local one can undo a team's rule and leave its text alone. */
function overtakingRules({ rules, defaultDecision }: PolicyConfig, origins: Map<string, string>): Override[] {
  const nameOf = (id: string) => `${POLICY_ROW}.rules[${id}]`
  const ordered = rules.toSorted((a, b) => b.priority - a.priority)
  return ordered.flatMap(({ id, effect }, position) => {
    if (origins.has(nameOf(id))) return []
    const stricter = ordered.slice(position).filter((later) => isMilder(effect, later.effect))
    const names = stricter.map((later) => nameOf(later.id))
    if (isMilder(effect, defaultDecision)) names.push(`${POLICY_ROW}.defaultDecision`)
    const name = names.find((each) => origins.has(each))
    if (!name) return []
    return {
      path: [POLICY_ROW, 'rules'],
      effect: `puts the ${effect} rule ${id} ahead of ${name} of ${origins.get(name)}`,
    }
  })
}

function overridesIn(tree: Composed, files: readonly RowSource[]): Override[] {
  const rows = mergeRows(files)
  const origins = originsOf(files)
  const inForce = settingsOf(tree.rows.map((row) => ({ ...row.entry, disabled: Boolean(disabledBy(row)) })))
  const values = new Map(inForce.map(({ name, value }) => [name, value]))
  // Of a row that is inserted and then changed, the change counts.
  const wanted = [...new Map(settingsOf(rows).map((setting) => [setting.name, setting])).values()]
  const changed = wanted
    .filter(({ name, path }) => origins.has(name) && tree.byId.has(String(path[0])) && path[1] !== 'inject')
    .filter(({ path, value }) => path[1] !== 'disabled' || !isRecord(value))
    .filter(({ name, value }) => !isDeepStrictEqual(value ?? undefined, values.get(name) ?? undefined))
    .map(({ name, path, value }) => ({ path, effect: difference(name, origins.get(name), value, values.get(name)) }))

  const fileOf = (id: unknown) => files.findLast(({ patches }) => patches.some((row) => row.id === id && row.config))
  const switchedOff = inForce.flatMap(({ name, path, value }) => {
    const file = !origins.has(name) && fileOf(path[0])?.name
    if (file && path[1] === 'disabled' && value) return { path, effect: `turns off ${path[0]}, which ${file} sets up` }
    const isOff = SWITCHES.some(([sign, ...off]) => sign.test(name) && off.includes(value))
    return file && isOff ? { path, effect: `sets ${name} to ${value}, where ${file} leaves the default` } : []
  })
  const policy = policyOf(tree)
  return [...changed, ...switchedOff, ...(policy ? overtakingRules(policy, origins) : [])]
}

/** Who made an override, and how to undo it. Undefined where it is a bundle's doing. */
function authorOf({ path }: Override, origin: Origin | undefined, { set, composition }: Choices) {
  if (!origin || origin.layer === 'bundle') return undefined
  if (origin.layer !== 'supreme') return { who: `Your row at ${fileLineText(origin)}`, fix: 'Take it out of that row.' }
  const chosen = set.find((each) => startsWith(path, each.path) || startsWith(each.path, path))
  if (!chosen) return { who: `The composition ${composition}`, fix: 'Choose another, or set that key in the file.' }
  const who = chosen.picked ? "A choice on one of dsh's pages" : '--set'
  return { who, fix: `To follow the file again, give compose: --unset ${keyText(chosen.path)}` }
}

/** One file over another is how a team builds on a company's, so that is said but is no fault. */
function betweenFiles(files: readonly RowSource[]): Finding[] {
  return files.slice(1).flatMap((file, index) => {
    const earlier = files.slice(0, index + 1)
    const origins = originsOf(earlier)
    const values = valuesOf(mergeRows([...earlier, file]))
    return [...valuesOf(mergeRows(earlier))]
      .filter(([name, value]) => !isDeepStrictEqual(value, values.get(name)))
      .map(([name, value]) => difference(name, origins.get(name), value, values.get(name)))
      .map((effect) => ({ id: 'with', ...pass(`${file.name} ${effect}.`) }))
  })
}

export function teamOverrides(tree: Composed, choices: Choices): Finding[] {
  const files = sourcesOf(choices).filter(({ kind }) => kind === 'with')
  if (files.length === 0) return []
  const local = overridesIn(tree, files).flatMap((override) => {
    const [id = '', key] = override.path
    const author = authorOf(override, tree.byId.get(id)?.origins[key === 'disabled' ? key : 'config'], choices)
    return author ? { id: OVERRIDE, ...warn(`${author.who} ${override.effect}.`, author.fix) } : []
  })
  return [...betweenFiles(files), ...local]
}
