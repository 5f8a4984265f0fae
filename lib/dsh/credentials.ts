import type { Context } from '@deepseek-ai/cordis'

declare module '@deepseek-ai/cordis' {
  interface Context {
    credentials: { resolve(reference: string): Promise<{ value: string } | undefined> }
  }
}

/**
 * A key by its name, from where dsh takes its own. 0.2's `headless` and `sdk-minimal` have no store of keys, and read
 * the environment, into which dsh has loaded the `.env` files.
 */
export async function credentialOf(ctx: Context, reference: string): Promise<string | undefined> {
  const store = ctx.get('credentials')
  if (!store) return process.env[reference] || undefined
  const stored = await store.resolve(reference).catch(() => undefined)
  return stored?.value
}
