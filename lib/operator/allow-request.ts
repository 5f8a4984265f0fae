import type { Provider } from '../dsh/providers.ts'
import type { ProfileSettings } from '../repository/items.ts'
import type { SpendSettings, UsageSoFar } from '../spend/limits.ts'
import { type Language, say } from '../stop-message.ts'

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
  /** The chat that the person is in, whose own limits count too. */
  session?: UsageSoFar['session']
  language?: Language
  /** How the person would type a further command. */
  command(...words: string[]): string
}

export interface Problem {
  problem: string
  fix: string
}

export type AllowResult = { text: string; json: object } | Problem

export function forExample(request: Pick<AllowRequest, 'command' | 'language'>, ...words: string[]): string {
  const command = request.command(...words)
  return say(request, { en: `For example: ${command}`, 'zh-CN': `例如：${command}` })
}

/** The dollars and the tokens that two flags give. A dollar sign is welcome, as a chat does not expand it. */
export function amountsIn(
  request: Pick<AllowRequest, 'flags' | 'language'>,
  usdFlag: AmountFlag,
  tokensFlag: AmountFlag,
) {
  const { flags } = request
  const [usd, tokens] = [flags[usdFlag]?.replace(/^\$/, ''), flags[tokensFlag]]
  if (usd !== undefined && !(/^\d{0,9}\.?\d{1,9}$/.test(usd) && Number(usd) > 0))
    return {
      problem: say(request, {
        en: `--${usdFlag} must be a plain number above 0, not "${flags[usdFlag]}".`,
        'zh-CN': `--${usdFlag} 必须是大于 0 的数字，而不是“${flags[usdFlag]}”。`,
      }),
    }
  if (tokens !== undefined && !/^[1-9]\d{0,14}$/.test(tokens))
    return {
      problem: say(request, {
        en: `--${tokensFlag} must be a whole number above 0, not "${tokens}".`,
        'zh-CN': `--${tokensFlag} 必须是大于 0 的整数，而不是“${tokens}”。`,
      }),
    }
  const amounts: { usd?: number; tokens?: number } = {}
  if (usd) amounts.usd = Number(usd)
  if (tokens) amounts.tokens = Number(tokens)
  return amounts
}
