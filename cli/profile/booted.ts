import { parseArgs } from 'node:util'

const BOOTS_NOTHING = /^(?:--(?:dump-[\w-]+|version|help)|-[Vh])$/

/** The profile that dsh would boot, given these arguments. */
export function bootedProfile(args: readonly string[]): string | undefined {
  const [first] = args
  if (first === 'plugin' || args.some((arg) => BOOTS_NOTHING.test(arg))) return undefined
  // 0.2 takes any profile's name here, and 0.1 only `web`.
  if (first && !first.startsWith('-')) return first
  const { profile } = parseArgs({ args: [...args], options: { profile: { type: 'string' } }, strict: false }).values
  return typeof profile === 'string' ? profile : undefined
}
