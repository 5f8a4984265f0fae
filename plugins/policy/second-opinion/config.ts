import * as v from 'valibot'
import { fraction, oneOf, section, setting, text, wholeNumber } from '../../../lib/config.ts'

const endpoint = v.pipe(
  v.string(),
  v.url(),
  v.regex(/^https:|^http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/, 'must use https, unless it is on this machine.'),
)

export const secondOpinionSettings = {
  secondOpinion: section('Ask the Jev API about commands that the guard can neither clear nor stop.', {
    enabled: setting('Send such commands, with secrets removed.', v.boolean(), false),
    endpoint: setting('Where to send them.', endpoint, 'https://api.typesafe.ai/v1/systemone'),
    credentialRef: setting("The name of the key in dsh's credentials or environment.", text(), 'TYPESAFE_API_KEY'),
    model: setting('The model to ask.', text(), 'jev-latest'),
    lowThreshold: setting('From this probability of data loss, the command must be revised.', fraction(), 0.5),
    highThreshold: setting('From this one, it is blocked.', fraction(), 0.7),
    retryLimit: setting('Revisions in a row before a person is called on.', wholeNumber(), 2),
    reviseInAskMode: setting('Whether a person may approve a command to revise.', oneOf(['ask', 'deny']), 'ask'),
    blockInAskMode: setting('Whether a person may approve a blocked command.', oneOf(['ask', 'deny']), 'ask'),
    inlineScripts: setting('Also send the local scripts that a command runs.', v.boolean(), true),
    maxScriptBytes: setting('Larger scripts are left out.', wholeNumber(1, 65_536), 8192),
    timeoutMs: setting('How long to wait for an answer.', wholeNumber(1, 60_000), 1800),
    cacheSize: setting('Answers kept, by command and script.', wholeNumber(1, 65_536), 256),
    notifyInSession: setting(
      'Tell the session, as well as standard error, when there is no answer.',
      v.boolean(),
      true,
    ),
  }),
}

export type SecondOpinionConfig = v.InferOutput<typeof secondOpinionSettings.secondOpinion>

export const secondOpinionConflicts = ({ lowThreshold, highThreshold }: SecondOpinionConfig): string[] =>
  lowThreshold > highThreshold ? ['secondOpinion.lowThreshold: must not be above highThreshold.'] : []
