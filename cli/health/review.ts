/** What `setup` and `compose` show and ask before they plan: a team's file that changed, and choices that were removed. */
import { resolve } from 'node:path'
import { createPatch, OMIT_HEADERS } from 'diff'
import { dump } from 'js-yaml'
import { PATCH_SCHEMA } from '../../lib/yaml.ts'
import { Failure } from '../os/failure.ts'
import { readChoices, removedChoices } from '../profile/choices.ts'
import type { Patch } from '../profile/patch-file.ts'
import type { Profile } from '../profile/read.ts'
import { choicesInWords } from '../profile/removal.ts'
import type { ChoiceFlags } from '../profile/request.ts'
import { changedFiles } from '../profile/team-files.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { secretHider } from './hide-secrets.ts'

/** A unified diff. Empty when the texts have the same lines. */
export function unifiedDiff(file: string, before: string, after: string): string {
  const options = { context: 2, stripTrailingCr: true, headerOptions: OMIT_HEADERS }
  // The library's own headers would escape a Windows path.
  const hunks = createPatch(file, before, after, undefined, undefined, options).replace(/\n$/, '')
  return hunks && `--- ${file}\n+++ ${file}\n${hunks}`
}

type Request = ChoiceFlags & { yes?: boolean }

/** `--yes` answers for a request that makes no choices of its own. One that does says all that it wants. */
async function offerRemoved(profiles: readonly Profile[], request: Request, terminal: Terminal): Promise<boolean> {
  const offers = profiles.flatMap((profile) => {
    const choices = removedChoices(profile)
    return choices ? `Before it was removed, ${profile.name} had ${choicesInWords(choices)}.` : []
  })
  if (offers.length === 0) return false
  if (!request.yes) return terminal.confirm([...offers, 'Start from those choices again?'].join('\n'))
  if (request.composition || request.with || request.set) return false
  terminal.progress([...offers, 'Starting from those choices again.'].join('\n'))
  return true
}

const yamlOf = (rows: readonly Patch[]) => dump(rows, { schema: PATCH_SCHEMA, noRefs: true, lineWidth: -1 })

/** The request, with the person's answers. Where nobody can answer, only a file that the request names is applied. */
export async function reviewed(
  profiles: readonly Profile[],
  request: Request,
  terminal: Terminal,
): Promise<ChoiceFlags> {
  const restores = await offerRemoved(profiles, request, terminal)
  const isIn = (names: readonly string[] = [], file: string) => names.some((name) => resolve(name) === file)
  const changes = profiles
    .flatMap((profile) => changedFiles((restores && removedChoices(profile)) || readChoices(profile)))
    .filter(({ now }) => !now.problem && !isIn(request.unset, now.file))
  if (!profiles[0] || changes.length === 0) return { ...request, restores }

  const hide = secretHider(profiles[0].home)
  const shown = changes.map(({ last, now }) => {
    const diff = unifiedDiff(now.file, hide(yamlOf(last.patches)), hide(yamlOf(now.patches)))
    return `${now.file} changed since it was last applied:\n${diff || 'The change is to a secret.'}`
  })
  for (const text of new Set(shown)) terminal.progress(text)
  const takesChanges = request.yes || (await terminal.confirm('Apply this change?'))
  const wasDeclined = !takesChanges && process.stdin.isTTY && process.stderr.isTTY
  if (wasDeclined && changes.some(({ now }) => isIn(request.with, now.file))) {
    throw new Failure('with', 'Nothing was changed.', 'Run this again when the file is as you want it.')
  }
  return { ...request, restores, takesChanges }
}
