import type { Effect } from '../../../lib/command-guard/index.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import type { Detector } from '../../../lib/secrets/detect.ts'
import type { Risk } from '../../../lib/vocabulary.ts'

export interface ToolsApi {
  /** For secrets and personal data, with the operator's own patterns. */
  detectors: readonly Detector[]
  classifyToolRisk(call: ToolCall): Risk
  /** The resolved paths that a file tool or a command is known to act on. A program's own reads and writes are unknown. */
  pathsOf(call: ToolCall, session: Session | undefined): Effect[]
}
