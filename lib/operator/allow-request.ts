import type { Provider } from '../dsh/providers.ts'
import type { ProfileSettings } from '../repository/items.ts'
import type { SpendSettings } from '../spend/limits.ts'

type AmountFlag = 'daily-usd' | 'daily-tokens' | 'usd' | 'tokens'

export type AllowFlags = { [Flag in AmountFlag]?: string } & { free?: boolean }

/** `supreme allow …` and `/supreme allow …` are the same request. */
export interface AllowRequest {
  words: string[]
  flags: AllowFlags
  stateDir: string
  /** The policy of each profile that shares these grants. */
  configs: SpendSettings[]
  /** The folder that the person is in, and what each of those profiles can apply of a repository's file. */
  workspace: string
  profiles: ProfileSettings[]
  providers: Provider[]
  /** Further routes that dsh is known to serve, such as its default one. `PROVIDER/*` stands for any of its models. */
  routesInUse: string[]
  /** How the person would type a further command. */
  command(...words: string[]): string
}

export interface Problem {
  problem: string
  fix: string
}

export type AllowResult = { text: string; json: object } | Problem

/** The dollars and the tokens that two flags give. A dollar sign is welcome, as a chat does not expand it. */
export function amountsIn(flags: AllowFlags, usdFlag: AmountFlag, tokensFlag: AmountFlag) {
  const [usd, tokens] = [flags[usdFlag]?.replace(/^\$/, ''), flags[tokensFlag]]
  if (usd !== undefined && !(/^\d{0,9}\.?\d{1,9}$/.test(usd) && Number(usd) > 0))
    return { problem: `--${usdFlag} must be a plain number above 0, not "${flags[usdFlag]}".` }
  if (tokens !== undefined && !/^[1-9]\d{0,14}$/.test(tokens))
    return { problem: `--${tokensFlag} must be a whole number above 0, not "${tokens}".` }
  const amounts: { usd?: number; tokens?: number } = {}
  if (usd) amounts.usd = Number(usd)
  if (tokens) amounts.tokens = Number(tokens)
  return amounts
}
