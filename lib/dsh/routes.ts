/** DeepSeek by an API key, by a signed-in account, and as the catalogue's provider. All have the same models and prices. */
export const KEY_PROVIDER = 'deepseek-official'
export const ACCOUNT_PROVIDER = 'deepseek-account'
export const DEEPSEEK_PROVIDERS = [KEY_PROVIDER, ACCOUNT_PROVIDER, 'deepseek']

/** DeepSeek serves and bills these as one model. dsh asks for one or another, by release and by profile. */
export const FLASH_NAMES = ['deepseek-flash', 'deepseek-v4-flash', 'deepseek-v4-flash-vision-exp']

const ALIASES = new Map(
  DEEPSEEK_PROVIDERS.flatMap((provider) =>
    FLASH_NAMES.map((model) => [`${provider}/${model}`, `${provider}/${FLASH_NAMES[0]}`]),
  ),
)

/** Anthropic serves a model under its name, and under its name with the date of its release. */
const DATED_NAME = /^(anthropic\/.+)-20\d{6}$/

/** The same for every `PROVIDER/MODEL` that names one route. */
export const canonicalRoute = (name: string): string => ALIASES.get(name) ?? DATED_NAME.exec(name)?.[1] ?? name

export const isSameRoute = (name: string, other: string | undefined): boolean =>
  other !== undefined && canonicalRoute(name) === canonicalRoute(other)

/** Keyed by route: any name of a route finds its entry, which keeps the name that it was last set under. */
export class RouteMap<Value> extends Map<string, Value> {
  #keyOf(name: string): string {
    return [...this.keys()].find((key) => isSameRoute(key, name)) ?? name
  }

  override get(name: string): Value | undefined {
    return super.get(this.#keyOf(name))
  }

  override has(name: string): boolean {
    return super.has(this.#keyOf(name))
  }

  override delete(name: string): boolean {
    return super.delete(this.#keyOf(name))
  }

  override set(name: string, value: Value): this {
    if (!super.has(name)) this.delete(name)
    return super.set(name, value)
  }
}
