import { realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Context } from '@deepseek-ai/cordis'

/** dsh's supported release lines. A later release counts as `0.2`, and `verify` shows whether the plugins hold on it. */
export type Line = '0.1' | '0.2'

/** Only 0.2 ships this package. An install's line is told by what it offers, never by its version. */
export const LINE_MARKER = '@deepseek-ai/dsh-working-directory'

/** What runs a script. Inside pip's executable or the desktop app, this process's own program is dsh and not Node. */
export const nodeProgram = (): string => ('pkg' in process || process.versions.electron ? 'node' : process.execPath)

declare module '@deepseek-ai/cordis' {
  interface Context {
    profileContext: { installAnchor: string }
  }
}

/** The `package.json` of the dsh that is running. 0.2 says where it is, also inside pip's executable. */
export const runningManifest = (ctx: Context): string =>
  ctx.get('profileContext')?.installAnchor ?? join(realpathSync(process.argv[1] ?? ''), '../../package.json')

/** The profile that is running. Both lines make its folder the base of the root context. */
export function profileNameOf(ctx: Context): string | undefined {
  const { baseUrl } = ctx.root
  return baseUrl?.startsWith('file:') ? basename(fileURLToPath(baseUrl)) : undefined
}
