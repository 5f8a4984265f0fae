/** dsh's supported release lines. A later release counts as `0.2`, and `verify` speaks for it. */
export type Line = '0.1' | '0.2'

/** Only 0.2 ships this package. An install's line is told by what it offers, never by its version. */
export const LINE_MARKER = '@deepseek-ai/dsh-working-directory'
