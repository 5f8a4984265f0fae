import type { Context } from '@deepseek-ai/cordis'

interface Owner {
  name: string
  entry?: { options: { name: string } }
}

/** The package or file of each plugin that listens for approval requests, and so can answer one. */
function answerers(ctx: Context): string[] {
  const owners: Owner[] = (ctx.events._hooks['approval/request'] ?? []).map((hook) => hook.ctx.fiber)
  return owners.map(({ entry, name }) => entry?.options.name ?? name)
}

const isDsh = (name: string) => name.startsWith('@deepseek-ai/')

/** The plugins, other than dsh's own prompts, that can answer an approval request. */
const otherAnswerers = (ctx: Context): string[] => [...new Set(answerers(ctx).filter((name) => !isDsh(name)))]

/** Nobody reads a prompt and answers it sooner. */
const QUICKEST_PERSON_MS = 250

/**
 * The plugins that gave an approval in a person's place, where that can be told: dsh does not say who answered. A slow
 * plugin beside dsh's own prompt passes for a person.
 */
export function answeredBy(ctx: Context, afterMs: number): string[] {
  const mayBePerson = afterMs >= QUICKEST_PERSON_MS && answerers(ctx).some(isDsh)
  return mayBePerson ? [] : otherAnswerers(ctx)
}
