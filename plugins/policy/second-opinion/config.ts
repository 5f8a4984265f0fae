import z from '@deepseek-ai/schemastery'
import {
  type ConfigIssue,
  type ConfigOf,
  checked,
  fraction,
  section,
  setting,
  text,
  wholeNumber,
} from '../../../lib/config.ts'

const secureUrl = z.string().pattern(/^https:|^http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/u)
const endpoint = checked(secureUrl.role('uri'), 'must be an https URL, unless it is on this machine.', URL.canParse)

export const secondOpinionSettings = {
  secondOpinion: section('Ask the Jev API about commands that the guard can neither clear nor stop.', {
    enabled: setting('Send such commands, with secrets removed.', z.boolean(), false),
    endpoint: setting('Where to send them.', endpoint, 'https://api.typesafe.ai/v1/systemone'),
    credentialRef: setting("The name of the key in dsh's credentials or environment.", text, 'TYPESAFE_API_KEY'),
    model: setting('The model to ask.', text, 'jev-latest'),
    lowThreshold: setting('From this probability of data loss, the command must be revised.', fraction, 0.5),
    highThreshold: setting('From this one, it is blocked.', fraction, 0.7),
    retryLimit: setting('Revisions in a row before a person is called on.', wholeNumber(), 2),
    reviseInAskMode: setting('Whether a person may approve a command to revise.', z.union(['ask', 'deny']), 'ask'),
    blockInAskMode: setting('Whether a person may approve a blocked command.', z.union(['ask', 'deny']), 'ask'),
    inlineScripts: setting('Also send the local scripts that a command runs.', z.boolean(), true),
    maxScriptBytes: setting('Larger scripts are left out.', wholeNumber(1, 65_536), 8192),
    timeoutMs: setting('How long to wait for an answer.', wholeNumber(1, 60_000), 1800),
    cacheSize: setting('Answers kept, by command and script.', wholeNumber(1, 65_536), 256),
    notifyInSession: setting(
      'Tell the session, as well as standard error, when there is no answer.',
      z.boolean(),
      true,
    ),
  }),
}

export type SecondOpinionConfig = ConfigOf<typeof secondOpinionSettings.secondOpinion>

export const secondOpinionConflicts = ({ lowThreshold, highThreshold }: SecondOpinionConfig): ConfigIssue[] =>
  lowThreshold > highThreshold
    ? [{ path: ['secondOpinion', 'lowThreshold'], message: 'must not be above highThreshold.' }]
    : []
