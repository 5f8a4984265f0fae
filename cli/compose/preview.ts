import { createPatch, OMIT_HEADERS } from 'diff'

/** A unified diff. Empty when the texts have the same lines. */
export function unifiedDiff(file: string, before: string, after: string): string {
  const options = { context: 2, stripTrailingCr: true, headerOptions: OMIT_HEADERS }
  // The library's own headers would escape a Windows path.
  const hunks = createPatch(file, before, after, undefined, undefined, options).replace(/\n$/, '')
  return hunks && `--- ${file}\n+++ ${file}\n${hunks}`
}
