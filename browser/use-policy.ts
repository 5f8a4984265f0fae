import { useEffect, useRef, useState } from 'react'
import { PANEL_PATH, type PanelReply, type PanelRequest } from '../lib/operator/panel-view.ts'

/** A browser allows six connections to a host and dsh holds one in each tab, so we hold none and ask again. */
const POLL_MS = 1500
const TIMEOUT_MS = 10_000

/** Undefined if dsh did not answer. */
async function ask(request: PanelRequest): Promise<PanelReply | undefined> {
  // The desktop app has a carrier of its own.
  const { __DSH_TRANSPORT__: transport } = globalThis as { __DSH_TRANSPORT__?: { fetch?: typeof fetch } }
  try {
    // Relative, as dsh may be served under a prefix.
    const response = await (transport?.fetch ?? fetch)(PANEL_PATH.slice(1), {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    return response.ok ? await response.json() : undefined
  } catch {
    return undefined
  }
}

/** The policy's latest reply, kept fresh while the tab is in view, and a way to send it an `allow`. */
export function usePolicy({ language, sessionId, isOpen }: PanelRequest) {
  const [reply, setReply] = useState<PanelReply | 'waiting' | 'silent'>('waiting')
  const sent = useRef(0)

  async function send(request: PanelRequest) {
    const number = ++sent.current
    const received = await ask(request)
    // An older reply would bring back an offer that was just taken.
    if (number === sent.current) setReply(received ?? 'silent')
    return received?.answer
  }

  useEffect(() => {
    let isAsking = false
    async function poll() {
      if (document.hidden || isAsking) return
      isAsking = true
      await send({ language, sessionId, isOpen })
      isAsking = false
    }
    const timer = setInterval(poll, POLL_MS)
    document.addEventListener('visibilitychange', poll)
    void poll()
    return () => {
      clearInterval(timer)
      document.removeEventListener('visibilitychange', poll)
    }
  }, [language, sessionId, isOpen])

  return { reply, allow: (words: string[]) => send({ language, sessionId, isOpen, words }) }
}
