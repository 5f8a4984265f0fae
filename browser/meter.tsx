import type { LimitView, PanelView } from '../lib/operator/panel-view.ts'
import type { Wording } from './wording.ts'

export const Bar = ({ limit }: { limit: LimitView }) => (
  <span className="supreme-bar" aria-hidden="true">
    <span style={{ width: `${limit.percent}%` }} />
  </span>
)

/** Words as well as colour tell the levels apart. */
export function stateText({ level, percent }: LimitView, words: Wording): string {
  return { fine: `${percent}%`, near: words.near(percent), reached: words.reached }[level]
}

interface Props {
  /** Undefined while the figures cannot be had. */
  view: PanelView | undefined
  /** False in the narrow rail of a collapsed sidebar. */
  wide: boolean
  words: Wording
  onOpen(): void
}

/** Today's spend against its nearest limit. */
export function Meter({ view, wide, words, onOpen }: Props) {
  const nearest = view?.nearest
  const today = view ? words.spentToday(view.today) : words.unknown
  const state = nearest && stateText(nearest, words)
  const summary = [today, state, nearest?.use].filter(Boolean).join(', ')
  const isNearOrReached = nearest && nearest.level !== 'fine'
  return (
    <>
      <button
        type="button"
        className="supreme-meter"
        data-level={nearest?.level}
        data-rail={!wide}
        aria-haspopup="dialog"
        aria-label={`${words.title}: ${summary}`}
        title={wide ? nearest?.name : summary}
        onClick={onOpen}
      >
        {wide ? (
          <span className="supreme-row">
            <span>{today}</span>
            <span className="supreme-state">{state}</span>
          </span>
        ) : (
          <span className="supreme-amount">{view?.today ?? '?'}</span>
        )}
        {nearest && <Bar limit={nearest} />}
        {wide && nearest && <span className="supreme-soft">{nearest.use}</span>}
        {!wide && isNearOrReached && <span className="supreme-state">{nearest.percent}%</span>}
      </button>
      <span className="supreme-unseen" aria-live="polite">
        {isNearOrReached && words.announcement[nearest.level === 'near' ? 'near' : 'reached']}
      </span>
    </>
  )
}
