import { LOOP_RULES, type RunawayStop } from './limits.ts'

/** A sentence, a line or a clause; text with no such end is taken 120 characters at a time. */
const PASSAGE = /.{12,119}?[\n.!?,;\\。！？，；]|.{120}/sy

/** A draft, its correction and the final copy are no loop. */
const HONEST_COPIES = 4

/** How many characters in a row may be nothing but repeats. A table or a file can rightly have many equal rows. */
const MAX_REPEATED_DATA = 128_000
const MAX_REPEATED_PROSE = 16_000

const FENCE = '```'
const DATA_MARKS = /[|\t{}<>=]/
const LETTERS = /\p{L}/gu

function isProse(passage: string): boolean {
  const letters = passage.match(LETTERS) ?? []
  return letters.length > passage.length / 2 && new Set(letters).size > 2 && !DATA_MARKS.test(passage)
}

/** Watches one response as it streams. The answer does not depend on how the text is split into chunks. */
export class Repetition {
  readonly #copies = new Map<string, number>()
  #rest = ''
  #isInFence = false
  /** How much of the allowance the repeats since the last new passage have used. At 1 it is a loop. */
  #used = 0

  /** Takes the next piece of the response, and says whether it has become a loop. */
  isLoopAfter(text: string, isArguments: boolean): boolean {
    const pending = this.#rest + text
    let end = 0
    while (this.#used < 1) {
      PASSAGE.lastIndex = end
      const [passage] = PASSAGE.exec(pending) ?? []
      if (!passage) break
      end += passage.length
      this.#count(passage, isArguments)
    }
    this.#rest = pending.slice(end)
    return this.#used >= 1
  }

  #count(passage: string, isArguments: boolean): void {
    if (passage.split(FENCE).length % 2 === 0) this.#isInFence = !this.#isInFence
    const copies = (this.#copies.get(passage) ?? 0) + 1
    this.#copies.set(passage, copies)
    if (copies <= HONEST_COPIES) {
      this.#used = 0
      return
    }
    const isData = isArguments || this.#isInFence || !isProse(passage)
    this.#used += passage.length / (isData ? MAX_REPEATED_DATA : MAX_REPEATED_PROSE)
  }
}

export const REPEATING_RESPONSE: RunawayStop = {
  rule: LOOP_RULES.response,
  reason: {
    en: 'The model was in a loop: its response kept repeating the same text, so it was cut off. Send a message to try again. If the repetition was meant, ask for a script that writes it.',
    'zh-CN':
      '模型陷入了循环：它的回复不断重复相同的内容，因此已被截断。请发送消息重试。如果确实需要重复的内容，请让它用脚本生成。',
  },
}
