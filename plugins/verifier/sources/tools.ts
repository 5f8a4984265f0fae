import { randomBytes, randomInt } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { relative } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { workingFolderOf } from '../../../lib/dsh/folders.ts'
import { type Session, sessionById, workspaceOf } from '../../../lib/dsh/session.ts'
import { optional, required, setting, wholeNumber } from '../../../lib/fields.ts'
import { appendRecord } from '../../../lib/store/jsonl.ts'
import { statePath } from '../../../lib/store/locations.ts'
import { auditor } from '../../shared/audit.ts'
import { refuseCredentials, sessionTool } from '../../shared/session-tool.ts'
import { Config, type VerifierConfig } from '../config.ts'
import { describeResult, isCheckResult } from '../result.ts'
import { type Claim, hasPointer, readClaims, type SourceRecord, sampleOf, tally, uniqueClaims } from './ledger.ts'
import { checkSource, resolvePointer } from './pointers.ts'

const MAX_LISTED = 100
const POINTER_FORMS = 'URL, path, path:LINE[-LINE], commit:HASH, stdout:COMMAND (one you ran) or msg:last (the user)'

const prose = v.pipe(v.string(), v.trim(), v.maxLength(2000))

const shown = ({ id, claim, source, sourceType, owner, recompute }: Claim) => ({
  id,
  claim,
  source,
  sourceType,
  owner,
  recompute,
})

export function registerSourceTools(ctx: Context, config: VerifierConfig): void {
  const audit = auditor(ctx, Config.row)
  const file = statePath(config.sourceLedger.ledgerFile)
  const append = (record: SourceRecord) => appendRecord(file, record)
  const folderOf = (session: Session) => realpathSync.native(workspaceOf(session))
  const claimsOf = (session: Session) => readClaims(file, folderOf(session))
  const stamp = (session: Session) =>
    ({ v: 1, ts: Date.now(), workspace: folderOf(session), sessionId: session.id }) as const

  async function verify(claim: Claim, session: Session, note?: string) {
    const origin = sessionById(ctx, claim.sessionId)
    const result = await checkSource(claim, { ...config, workspace: claim.workspace, session: origin })
    const { status, reasonCode } = result
    append({ ...stamp(session), event: 'verify', id: claim.id, status, reasonCode, note })
    audit({ event: 'source_check', sessionId: session.id, verificationStatus: status, detail: reasonCode })
    claim.lastCheck = status
    return result
  }

  const tools = [
    sessionTool({
      name: 'source_assert',
      description: 'Record a claim with its source, noting how the source looks now.',
      input: v.object({
        claim: v.pipe(prose, v.nonEmpty()),
        source: optional(POINTER_FORMS, prose),
        owner: v.optional(prose),
        recompute: optional('How to work it out again.', prose),
      }),
      async run(input, session) {
        refuseCredentials(Object.values(input), audit, session, 'source_assert')
        const { source } = input
        const scope = { ...config, workspace: folderOf(session), session }
        const subfolder = relative(scope.workspace, realpathSync.native(workingFolderOf(ctx, session)))
        const pointer = source
          ? await resolvePointer(source, scope, config.sourceLedger.pointerTypes, subfolder)
          : undefined
        const record = { ...stamp(session), event: 'assert', id: randomBytes(5).toString('hex'), ...input } as const
        if (!pointer) {
          append({ ...record, sourceType: source ? 'weak' : 'none' })
          return `Recorded ${record.id} with no source that can be checked. Sources are: ${POINTER_FORMS}.`
        }
        const { type: sourceType, snapshot } = pointer
        if (isCheckResult(snapshot)) {
          append({ ...record, sourceType, source: pointer.source })
          return `Recorded ${record.id} (${sourceType}), but it cannot be verified: ${snapshot.detail}`
        }
        append({ ...record, sourceType, source: snapshot.pinned ?? pointer.source, sourceHash: snapshot.hash })
        return `Recorded ${record.id} (${sourceType}).`
      },
    }),
    sessionTool({
      name: 'source_verify',
      description: "SourceCheck that a claim's source is still there and unchanged.",
      input: v.object({ id: required('From source_assert.', v.string()), note: v.optional(prose) }),
      async run({ id, note }, session) {
        refuseCredentials([note], audit, session, 'source_verify')
        const claim = claimsOf(session).get(id)
        if (!claim) throw new Error('This workspace has no claim with that id. source_list shows the ids.')
        return describeResult(id, await verify(claim, session, note))
      },
    }),
    sessionTool({
      name: 'source_audit',
      description: 'Count how well the claims are sourced, and check a sample of them.',
      input: v.object({
        sampleN: setting('The size of the sample.', wholeNumber(0, MAX_LISTED), 3),
        seed: optional('The same seed draws the same sample.', wholeNumber()),
      }),
      async run({ sampleN, seed = randomInt(1e9) }, session) {
        const claims = claimsOf(session)
        const unique = uniqueClaims(claims.values())
        const sample = []
        for (const claim of sampleOf(unique, sampleN, seed)) {
          sample.push({ ...shown(claim), ...(await verify(claim, session)) })
        }
        return JSON.stringify({ ...tally(unique, claims.size), sampleSeed: seed, sample })
      },
    }),
    sessionTool({
      name: 'source_list',
      description: `List the latest ${MAX_LISTED} claims of this workspace.`,
      input: v.object({ onlyMissingSource: v.optional(v.boolean()) }),
      run({ onlyMissingSource }, session) {
        const all = [...claimsOf(session).values()]
        const claims = onlyMissingSource ? uniqueClaims(all).filter((claim) => !hasPointer(claim)) : all
        const listed = claims.slice(-MAX_LISTED).map((claim) => ({ ...shown(claim), lastCheck: claim.lastCheck }))
        return JSON.stringify({ total: claims.length, claims: listed })
      },
    }),
  ]
  for (const tool of tools) ctx.tools.register(tool)
}
