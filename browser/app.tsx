import { Modal } from '@deepseek-ai/dsh-client-ui-primitives'
import { useEffect, useRef, useState } from 'react'
import type { Answer } from '../lib/operator/panel-view.ts'
import type { Language } from '../lib/stop-message.ts'
import { Meter } from './meter.tsx'
import { Panel } from './panel.tsx'
import { usePolicy } from './use-policy.ts'
import { WORDING } from './wording.ts'

interface Sessions {
  byId: Record<string, { id: string; blank?: boolean; retainedBy: { mainView?: number } }>
}

/** What dsh gives an entry at the foot of its sidebar. */
export interface SlotProps {
  wide: boolean
  useSessions<Value>(select: (sessions: Sessions) => Value): Value
}

interface Props extends SlotProps {
  language: Language
  /** Tells of each answer to `/supreme`, until the returned function is called. */
  onAnswer(listener: (answer: Answer) => void): () => void
}

const shownChat = ({ byId }: Sessions) => Object.values(byId).find(({ retainedBy }) => retainedBy.mainView)

/** It takes the focus, since the button that led to it is usually gone, and so it is also scrolled to and read out. */
function AnswerNote({ answer }: { answer: Answer }) {
  const note = useRef<HTMLElement | null>(null)
  useEffect(() => void note.current?.focus(), [answer])
  return (
    <p ref={note} tabIndex={-1} role="status" className="supreme-note" data-kind={answer.kind}>
      {answer.text.trim()}
    </p>
  )
}

export function App({ wide, useSessions, language, onAnswer }: Props) {
  const sessionId = useSessions((sessions) => shownChat(sessions)?.id)
  const isNewChat = useSessions((sessions) => shownChat(sessions)?.blank ?? true)
  const [isOpen, setOpen] = useState(false)
  const [answer, setAnswer] = useState<Answer | undefined>(undefined)
  const isActing = useRef(false)
  const { reply, allow } = usePolicy({ language, sessionId, isOpen })
  const words = WORDING[language]

  function open(shown?: Answer) {
    setAnswer(shown)
    setOpen(true)
  }

  /** A double click must not add twice. */
  async function act(command: string[]) {
    if (isActing.current) return
    isActing.current = true
    setAnswer((await allow(command)) ?? { kind: 'error', text: words.silent })
    isActing.current = false
  }

  // The New Session screen has no chat to show a command's answer in.
  useEffect(() => (isNewChat ? onAnswer(open) : undefined), [isNewChat])

  if (reply === 'waiting') return null
  const view = reply !== 'silent' && 'view' in reply ? reply.view : undefined
  const problem = reply === 'silent' ? words.silent : 'problem' in reply && words.unreadable(reply.problem)
  return (
    <>
      <Meter view={view} wide={wide} words={words} onOpen={() => open()} />
      <Modal
        open={isOpen}
        title={words.title}
        closeLabel={words.close}
        onClose={() => setOpen(false)}
        className="supreme-dialog"
      >
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and the keyboard must reach it */}
        <div className="supreme-panel" tabIndex={0}>
          {answer && <AnswerNote answer={answer} />}
          {problem && (
            <p className="supreme-note" data-kind="error">
              {problem}
            </p>
          )}
          {view?.details && <Panel details={view.details} words={words} act={act} />}
        </div>
      </Modal>
    </>
  )
}
