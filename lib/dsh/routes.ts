/** DeepSeek by an API key, and by a signed-in account. Both serve the same models at the same prices. */
export const KEY_PROVIDER = 'deepseek-official'
export const ACCOUNT_PROVIDER = 'deepseek-account'
export const DEEPSEEK_PROVIDERS = [KEY_PROVIDER, ACCOUNT_PROVIDER]

/** DeepSeek serves and bills these as one model. dsh asks for either name, by release and by profile. */
export const FLASH_NAMES = ['deepseek-flash', 'deepseek-v4-flash']

const SYNONYMS = new Map(
  DEEPSEEK_PROVIDERS.flatMap((provider) => {
    const names = FLASH_NAMES.map((model) => `${provider}/${model}`)
    return names.map((name) => [name, names])
  }),
)

/** Every `PROVIDER/MODEL` that names the same route as `name`, itself included. */
export const namesOf = (name: string): readonly string[] => SYNONYMS.get(name) ?? [name]

export const isSameRoute = (name: string, other: string | undefined): boolean =>
  other !== undefined && namesOf(name).includes(other)

/** Keyed by route: any name of a route finds its entry, which keeps the name that it was last set under. */
export class RouteMap<Value> extends Map<string, Value> {
  #keyOf(name: string): string {
    return SYNONYMS.get(name)?.find((synonym) => super.has(synonym)) ?? name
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
