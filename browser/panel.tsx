import { Button, Input, Tag } from '@deepseek-ai/dsh-client-ui-primitives'
import type { ReactNode } from 'react'
import type { Details, LimitView, Offer, SpendView, StopView } from '../lib/operator/panel-view.ts'
import { Bar, stateText } from './meter.tsx'
import type { Wording } from './wording.ts'

interface Shared {
  words: Wording
  /** Sends the words after `/supreme`. */
  act(command: string[]): void
}

/** In the browser's own time zone. */
const timeText = (ts: number, { locale }: Wording) =>
  new Date(ts).toLocaleString(locale, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

const dayText = (day: string, { locale }: Wording) =>
  new Date(day).toLocaleDateString(locale, { month: 'short', day: 'numeric', timeZone: 'UTC' })

const Section = ({ title, children }: { title: string; children: ReactNode }) => (
  <section aria-label={title}>
    <h3>{title}</h3>
    {children}
  </section>
)

function OfferForm({ offer, act }: { offer: Offer } & Pick<Shared, 'act'>) {
  function submit(form: HTMLFormElement) {
    const typed = new FormData(form)
    act([...offer.words, ...offer.amounts.flatMap(({ flag }) => [flag, String(typed.get(flag)).trim()])])
  }
  return (
    <form
      className="supreme-offer"
      onSubmit={(event) => {
        event.preventDefault()
        submit(event.currentTarget)
      }}
    >
      <p>{offer.cause}</p>
      {offer.amounts.map(({ flag, label, value }) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: dsh's Input is one
        <label key={flag}>
          <span className="supreme-soft">{label}</span>
          <Input name={flag} defaultValue={value} inputMode="decimal" required />
        </label>
      ))}
      <Button variant="primary" type="submit">
        {offer.label}
      </Button>
    </form>
  )
}

const Figure = ({ name, spend }: { name: string; spend: SpendView }) => (
  <div>
    <dt className="supreme-soft">{name}</dt>
    <dd>
      {spend.usd} <span className="supreme-soft">{spend.tokens} tokens</span>
    </dd>
  </div>
)

function LimitRow({ limit, words }: { limit: LimitView; words: Wording }) {
  const reset = limit.resetsAt ? words.resets(timeText(limit.resetsAt, words)) : words.resetsWithChat
  const remarks = [words.left(limit.left), reset, !limit.isEnforced && words.monitored]
  return (
    <li className="supreme-limit" data-level={limit.level}>
      <span className="supreme-row">
        <span title={limit.rule}>{limit.name}</span>
        <span className="supreme-state">{stateText(limit, words)}</span>
      </span>
      <Bar limit={limit} />
      <span className="supreme-row supreme-soft">
        <span>{limit.use}</span>
        <span>{remarks.filter(Boolean).join(' · ')}</span>
      </span>
    </li>
  )
}

function Chart({ days, words }: Pick<Details, 'days'> & { words: Wording }) {
  const highest = days.find(({ share }) => share === 1)
  return (
    <>
      <ol className="supreme-chart">
        {days.map(({ day, amount, share }) => {
          const text = `${dayText(day, words)}: ${amount}`
          return (
            <li key={day} title={text} aria-label={text}>
              <span style={{ height: `${share * 100}%` }} data-empty={share === 0} />
            </li>
          )
        })}
      </ol>
      <span className="supreme-row supreme-soft">
        <span>{days[0] && dayText(days[0].day, words)}</span>
        <span>{highest && words.highest(highest.amount)}</span>
        <span>{words.today}</span>
      </span>
    </>
  )
}

function StopRow({ stop, words, act }: { stop: StopView } & Shared) {
  const { approval } = stop
  return (
    <li className="supreme-stop">
      <span className="supreme-row">
        <span className="supreme-soft">{[timeText(stop.ts, words), stop.tool, stop.rule].join(' · ')}</span>
        <Tag tone={stop.hasRun ? 'neutral' : 'danger'}>{stop.outcome}</Tag>
      </span>
      {stop.call && <code title={stop.project}>{stop.call}</code>}
      <p>{stop.reason}</p>
      {approval && (
        <span className="supreme-row">
          <span className="supreme-soft">{approval.isApproved ? words.approved : words.inFolder(approval.cwd)}</span>
          <Button
            variant="outline"
            size="sm"
            onClick={() => act(['allow', approval.isApproved ? 'revoke' : 'once', approval.token])}
          >
            {approval.isApproved ? words.revoke : words.allowOnce}
          </Button>
        </span>
      )}
    </li>
  )
}

export function Panel({ details, words, act }: { details: Details } & Shared) {
  const { today, chat, offers, limits, days, stops } = details
  return (
    <>
      {offers.map((offer) => (
        <OfferForm key={offer.words.join(' ')} offer={offer} act={act} />
      ))}
      <div className="supreme-columns">
        <div className="supreme-column">
          <dl className="supreme-figures">
            <Figure name={words.today} spend={today} />
            {chat && <Figure name={words.chat} spend={chat} />}
          </dl>
          <Section title={words.limits}>
            {limits.length === 0 && <p className="supreme-soft">{words.noLimits}</p>}
            <ul>
              {limits.map((limit) => (
                <LimitRow key={limit.rule + limit.name} limit={limit} words={words} />
              ))}
            </ul>
          </Section>
          <Section title={words.days(days.length)}>
            <Chart days={days} words={words} />
          </Section>
        </div>
        <Section title={words.stops}>
          {stops.length === 0 && <p className="supreme-soft">{words.noStops}</p>}
          <ul>
            {stops.map((stop, index) => (
              <StopRow key={stop.approval?.token ?? index} stop={stop} words={words} act={act} />
            ))}
          </ul>
        </Section>
      </div>
    </>
  )
}
