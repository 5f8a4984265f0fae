import { type FinishedCall, finishedCall } from '../dsh/logged-calls.ts'
import type { SessionEvent } from '../dsh/session.ts'
import { operativeArguments } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { folderEnteredBy } from '../dsh/transcript.ts'
import { hashValue } from '../values.ts'

/** What is known of a session's calls from its log alone, so that a replayed log gives what the live session gave. */
export abstract class CallLog {
  /** The last event that was read. */
  seq = -1
  /** The calls that have no result yet. */
  readonly open = new Map<string, ToolCall>()
  /** The session's folder, once it has left its workspace. */
  #folder: string | undefined

  /** The same for calls that do the same, in the same folder. */
  signatureOf(call: ToolCall): string {
    return hashValue([call.name, operativeArguments(call), this.#folder])
  }

  read(event: SessionEvent): void {
    if (event.seq <= this.seq) return
    this.seq = event.seq
    if (event.type === 'turn/start') this.open.clear()
    this.#folder = folderEnteredBy(event) ?? this.#folder
    const done = finishedCall(event, this.open)
    if (done) this.onCall(done)
    else this.onEvent(event)
  }

  protected abstract onCall(done: FinishedCall): void

  /** For each event that finishes no call. */
  protected abstract onEvent(event: SessionEvent): void
}
