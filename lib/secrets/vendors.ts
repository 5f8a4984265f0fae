/** One kind of key: what it starts with, and the shape of the rest, in which `#` is a letter or a digit. */
export type Format = [prefix: string, rest: string]

export interface Vendor {
  /** What placeholders and messages call its keys. */
  label: string
  /** Keys that can be told by their shape. A prefix that starts with `\b` must start a word. */
  formats?: Format[]
  /** The words that stand for it in a variable's name, and its programs. Default: the first word of the label. */
  names?: string
  /** The lengths of its keys that have no shape, which count only under one of its names. */
  lengths?: number[]
  /** The domains to which its keys belong, with all hosts below them. */
  hosts?: string
}

const SLUG = '[\\w-]'
const BASE64 = '[A-Za-z\\d+/]'
const PADDED = '[\\w=-]'
const UUID = '#{8}(?:-#{4}){3}-#{12}'

/** The providers of models whose keys are just `sk-` and a run of characters. */
const SK_HOSTS = 'deepseek.com openai.com moonshot.cn moonshot.ai siliconflow.cn siliconflow.com dashscope.aliyuncs.com'

/** Of two formats that start at one place, the first gives the label. */
// biome-ignore format: one vendor a line
export const VENDORS: Vendor[] = [
  { label: 'anthropic-key', names: 'anthropic claude', hosts: 'anthropic.com', formats: [['sk-ant-', `${SLUG}{28,}`]] },
  { label: 'openai-key', hosts: 'openai.com', formats: [['sk-(?:proj|svcacct|admin)-', `${SLUG}{28,}`]] },
  { label: 'openrouter-key', hosts: 'openrouter.ai', formats: [['sk-or-', `${SLUG}{28,}`]] },
  { label: 'model-api-key', names: '', hosts: SK_HOSTS, formats: [['(?<!ta|di|ri|de|ma|la|io)sk-', `${SLUG}{28,}`]] },
  { label: 'deepseek-key', hosts: 'deepseek.com' },
  { label: 'mistral-key', hosts: 'mistral.ai' },
  { label: 'together-key', hosts: 'together.xyz together.ai', formats: [['tgp_v1_', `${SLUG}{40,}`]] },
  { label: 'groq-key', hosts: 'groq.com', formats: [['gsk_', '#{28,}']] },
  { label: 'xai-key', hosts: 'x.ai', formats: [['xai-', '\\w{28,}']] },
  { label: 'perplexity-key', hosts: 'perplexity.ai', formats: [['pplx-', '#{28,}']] },
  { label: 'nvidia-key', hosts: 'nvidia.com', formats: [['nvapi-', `${SLUG}{28,}`]] },
  { label: 'replicate-token', hosts: 'replicate.com', formats: [['r8_', '#{36,40}']] },
  { label: 'huggingface-token', names: 'huggingface hf', hosts: 'huggingface.co', formats: [['hf_|api_org_', '#{30,40}']] },
  { label: 'cohere-key', hosts: 'cohere.com cohere.ai', lengths: [40] },
  { label: 'tavily-key', hosts: 'tavily.com', formats: [['tvly-', `${SLUG}{30,}`]] },
  { label: 'langsmith-key', names: 'langsmith langchain', hosts: 'langchain.com', formats: [['lsv2_(?:pt|sk)_', '\\w{40,}']] },
  { label: 'pinecone-key', hosts: 'pinecone.io', formats: [['pcsk_', '\\w{60,}']] },

  { label: 'github-token', names: 'github gh', hosts: 'github.com githubusercontent.com ghcr.io', formats: [['gh[pousr]_|github_pat_', '\\w{30,}'], ['ghs_\\d+_', '[\\w.-]{60,}']] },
  { label: 'gitlab-token', names: 'gitlab glab', hosts: 'gitlab.com', formats: [['gl(?:pat|ptt|rt|rtr|dt|cbt|ffct|ft|imt|agent|oas|soat|wt)-|GR1348941', `[\\w.-]{19,}${SLUG}`], ['_gitlab_session=', '#{32}']] },
  { label: 'bitbucket-token', hosts: 'bitbucket.org', lengths: [64], formats: [['ATBB', '#{32}']] },
  { label: 'atlassian-token', names: 'atlassian jira confluence', hosts: 'atlassian.net atlassian.com', lengths: [24], formats: [['AT[AC]TT3', `${PADDED}{32,}`]] },
  { label: 'npm-token', hosts: 'npmjs.org', formats: [['npm_', '#{36}']] },
  { label: 'pypi-token', names: 'pypi twine', hosts: 'pypi.org', formats: [['pypi-', `${SLUG}{50,}`]] },
  { label: 'rubygems-token', hosts: 'rubygems.org', formats: [['rubygems_', '#{48}']] },
  { label: 'clojars-token', hosts: 'clojars.org', formats: [['CLOJARS_', '#{60}']] },
  { label: 'nuget-key', hosts: 'nuget.org', formats: [['\\boy2', '[a-z\\d]{43}']] },
  { label: 'docker-token', names: 'dockerhub', hosts: 'docker.io docker.com', formats: [['dckr_[po]at_', `${SLUG}{24,}`]] },
  { label: 'jfrog-token', names: 'jfrog artifactory', hosts: 'jfrog.io', lengths: [64, 73], formats: [['AKCp', '#{69}'], ['\\bcmVmd', '#{59}']] },
  { label: 'sourcegraph-token', hosts: 'sourcegraph.com', formats: [['sgp_', '\\w{40,}']] },
  { label: 'sonar-token', hosts: 'sonarcloud.io', formats: [['sq[upa]_', '#{40}']] },
  { label: 'circleci-token', hosts: 'circleci.com', formats: [['CCIP(?:AT|RJ)_', '\\w{60,}']] },
  { label: 'buildkite-token', hosts: 'buildkite.com', formats: [['bkua_', '#{40}']] },
  { label: 'harness-key', hosts: 'harness.io', formats: [['[ps]at\\.', `${SLUG}{22}\\.#{24}\\.#{20}`]] },
  { label: 'octopus-key', hosts: 'octopus.app', formats: [['API-', '[A-Z\\d]{26,32}']] },
  { label: 'codecov-token', hosts: 'codecov.io', lengths: [32, 36] },
  { label: 'snyk-token', hosts: 'snyk.io', lengths: [36] },
  { label: 'travis-token', hosts: 'travis-ci.com', lengths: [22] },
  { label: 'postman-key', hosts: 'getpostman.com postman.com', formats: [['PMAK-', `${SLUG}{32,}`]] },
  { label: 'readme-key', hosts: 'readme.com', formats: [['rdme_', '#{70}']] },

  { label: 'aws-access-key', hosts: 'amazonaws.com amazonaws.com.cn', formats: [['A[KSB]IA|ACCA|A3T[A-Z\\d]', '[A-Z\\d]{16}'], ['\\bABSK', `${BASE64}{109,}=*`], ['bedrock-api-key-', `${BASE64}{28,}=*`]] },
  { label: 'google-api-key', names: 'google gemini gcp gcloud firebase', hosts: 'googleapis.com run.app cloudfunctions.net gcr.io pkg.dev', formats: [['AIza', `${SLUG}{35}`]] },
  { label: 'google-oauth-secret', names: '', hosts: 'googleapis.com accounts.google.com', formats: [['GOCSPX-|ya29\\.', `[\\w.-]{23,}${SLUG}`]] },
  { label: 'azure-secret', names: 'azure az', hosts: 'azure.com azure.net windows.net microsoft.com microsoftonline.com azurecr.io azurewebsites.net', formats: [['(?<![\\w~.])[\\w~.]{3}\\dQ~', '[\\w~.-]{31,34}']] },
  { label: 'alibaba-access-key', names: 'alibaba aliyun dashscope', hosts: 'aliyuncs.com', lengths: [30], formats: [['LTAI', '#{12,24}']] },
  { label: 'tencent-secret-id', hosts: 'tencentcloudapi.com myqcloud.com', formats: [['AKID', '#{28,40}']] },
  { label: 'yandex-key', hosts: 'yandex.net yandexcloud.net', lengths: [40], formats: [['\\bAQVN', `${SLUG}{35,38}`], ['\\bt1\\.', `${PADDED}+\\.${SLUG}{86}=*`]] },
  { label: 'cloudflare-token', names: 'cloudflare cf wrangler', hosts: 'cloudflare.com', lengths: [37, 40], formats: [['cf(?:k|ut|at)_', '#{48}'], ['v1\\.0-', '#{24}-#{146}']] },
  { label: 'digitalocean-token', names: 'digitalocean doctl', hosts: 'digitalocean.com', formats: [['do[por]_v1_', '#{64}']] },
  { label: 'heroku-key', hosts: 'heroku.com', lengths: [36], formats: [['HRKU-', `${SLUG}{36,}`]] },
  { label: 'flyio-token', names: 'fly flyctl', hosts: 'fly.io machines.dev', formats: [['fo1_', `${SLUG}{43}`], ['fm(?:1[ar]|2)_', `${BASE64}{100,}=*`]] },
  { label: 'vercel-token', hosts: 'vercel.com vercel.sh', formats: [['vc[piark]_', '#{20,60}']] },
  { label: 'netlify-token', hosts: 'netlify.com', lengths: [43], formats: [['nf[pcoub]_', '#{36}']] },
  { label: 'fastly-token', hosts: 'fastly.com', lengths: [32] },
  { label: 'scalingo-token', hosts: 'scalingo.com', formats: [['tk-us-', `${SLUG}{48}`]] },
  { label: 'openshift-token', formats: [['sha256~', `${SLUG}{43}`]] },
  { label: 'terraform-token', hosts: 'terraform.io', formats: [['\\b#{14}\\.atlasv1\\.', `${PADDED}{60,}`]] },
  { label: 'vault-token', formats: [['hv[sbr]\\.', `${SLUG}{24,}`], ['(?<![\\w.])s\\.', '#{24}']] },
  { label: 'pulumi-token', hosts: 'pulumi.com', formats: [['pul-', '#{40}']] },
  { label: 'infracost-key', hosts: 'infracost.io', formats: [['ico-', '#{32}']] },
  { label: 'doppler-token', hosts: 'doppler.com', formats: [['dp\\.(?:pt|ct|sa|scim|audit|st(?:\\.[a-z\\d_-]{2,35})?)\\.', '#{40,44}']] },
  { label: '1password-key', names: 'op', hosts: '1password.com', formats: [['A3-', '[A-Z\\d]{6}-[A-Z\\d]{6}-?[A-Z\\d]{5}(?:-[A-Z\\d]{5}){3}'], ['ops_', `${BASE64}{100,}=*`]] },
  { label: 'age-key', names: '', formats: [['AGE-SECRET-KEY-', '1[A-Z\\d]{50,}']] },
  { label: 'tailscale-key', hosts: 'tailscale.com', formats: [['tskey-', `${SLUG}{28,}`]] },
  { label: 'defined-networking-key', names: '', hosts: 'defined.net', formats: [['dnkey-', `${PADDED}{79}`]] },
  { label: 'okta-token', hosts: 'okta.com', lengths: [42] },
  { label: 'authress-key', hosts: 'authress.io', formats: [['(?:sc|ext|scauth|authress)_', `#{5,30}\\.#{4,6}\\.acc[_-]${SLUG}{10,32}\\.[\\w+/=-]{30,}`]] },

  { label: 'supabase-key', hosts: 'supabase.co supabase.com', formats: [['sbp_|sb_secret_', `${SLUG}{30,}`]] },
  { label: 'planetscale-token', hosts: 'planetscale.com psdb.cloud', formats: [['pscale_(?:tkn|oauth|pw)_', '[\\w=.-]{32,}']] },
  { label: 'neon-key', hosts: 'neon.tech', formats: [['napi_', '[a-z\\d]{64}']] },
  { label: 'clickhouse-key', hosts: 'clickhouse.cloud', formats: [['\\b4b1d', '#{38}']] },
  { label: 'databricks-token', hosts: 'databricks.com azuredatabricks.net', formats: [['dapi', '#{32}(?:-\\d)?']] },
  { label: 'confluent-key', hosts: 'confluent.cloud', lengths: [64] },
  { label: 'prefect-key', hosts: 'prefect.cloud', formats: [['pn[ub]_', '#{36}']] },
  { label: 'algolia-key', hosts: 'algolia.net algolia.com algolianet.com', lengths: [32] },
  { label: 'airtable-token', hosts: 'airtable.com', lengths: [17], formats: [['pat', '#{14}\\.#{64}']] },
  { label: 'grafana-token', hosts: 'grafana.net grafana.com', formats: [['glsa_', '\\w{32,}'], ['glc_|eyJrIjoi', `${BASE64}{32,}=*`]] },
  { label: 'datadog-key', names: 'datadog dd', hosts: 'datadoghq.com datadoghq.eu', lengths: [32, 40] },
  { label: 'dynatrace-token', hosts: 'dynatrace.com', formats: [['dt0[cs]\\d\\d\\.', '#{24}\\.#{64}']] },
  { label: 'newrelic-key', hosts: 'newrelic.com', lengths: [40, 64], formats: [['NR(?:AK|II)-', `${SLUG}{27,32}`]] },
  { label: 'sentry-token', hosts: 'sentry.io', lengths: [64], formats: [['sntry[su]_', '[\\w+/=]{32,}']] },
  { label: 'posthog-key', hosts: 'posthog.com', formats: [['phx_', '#{40,}']] },
  { label: 'launchdarkly-token', hosts: 'launchdarkly.com', lengths: [40] },
  { label: 'maxmind-key', hosts: 'maxmind.com', formats: [['\\b#{6}_', '#{29}_mmk']] },
  { label: 'mapbox-token', hosts: 'mapbox.com', formats: [['sk\\.eyJ', `${SLUG}{50,}\\.${SLUG}{22}`]] },
  { label: 'rapidapi-key', hosts: 'rapidapi.com', lengths: [50] },

  { label: 'stripe-key', hosts: 'stripe.com', formats: [['[sr]k_(?:live|test|prod)_|whsec_', '#{10,}']] },
  { label: 'square-token', hosts: 'squareup.com squareupsandbox.com', formats: [['sq0(?:atp|csp)-', `${SLUG}{22,}`], ['\\bEAAA', `${SLUG}{59,60}`]] },
  { label: 'shopify-token', hosts: 'myshopify.com', formats: [['shp(?:at|ca|pa|ss)_', '#{32,}']] },
  { label: 'plaid-token', hosts: 'plaid.com', lengths: [30], formats: [['access-(?:sandbox|development|production)-', UUID]] },
  { label: 'flutterwave-key', hosts: 'flutterwave.com', formats: [['FLWSECK(?:_[A-Z]{4})?-', '#{12,32}(?:-[A-Z])?']] },
  { label: 'coinbase-key', hosts: 'coinbase.com', lengths: [64] },
  { label: 'easypost-key', hosts: 'easypost.com', formats: [['EZ[AT]K', '#{54}']] },
  { label: 'shippo-token', hosts: 'goshippo.com', formats: [['shippo_(?:live|test)_', '#{40}']] },
  { label: 'duffel-token', hosts: 'duffel.com', formats: [['duffel_(?:live|test)_', `${PADDED}{43}`]] },
  { label: 'settlemint-token', hosts: 'settlemint.com', formats: [['sm_[aps]at_', '#{16}']] },

  { label: 'slack-token', hosts: 'slack.com', formats: [['xox[ar]-', '(?:\\d-)?#{8,48}(?!-)'], ['(?:xoxe\\.)?xox[abcdeoprs]-|xapp-', `${SLUG}{20,}`]] },
  { label: 'slack-webhook', names: '', hosts: 'slack.com', formats: [['hooks\\.slack\\.com/(?:services|workflows|triggers)/', '[\\w+/]{30,}']] },
  { label: 'discord-webhook', names: '', hosts: 'discord.com discordapp.com', formats: [['discord(?:app)?\\.com/api/webhooks/', `\\d{15,20}/${SLUG}{50,}`]] },
  { label: 'discord-token', hosts: 'discord.com', lengths: [32, 64], formats: [['\\b[A-Z]#{23,25}\\.', `${SLUG}{6}\\.${SLUG}{27,38}`]] },
  { label: 'teams-webhook', names: '', hosts: 'webhook.office.com', formats: [['/IncomingWebhook/', `#{32}/${SLUG}{36}`]] },
  { label: 'feishu-webhook', hosts: 'feishu.cn larksuite.com', formats: [['/bot/v2/hook/', UUID]] },
  { label: 'telegram-token', hosts: 'telegram.org', formats: [['(?<!\\d)\\d{5,16}:A', `${SLUG}{34}`]] },
  { label: 'twilio-key', hosts: 'twilio.com', formats: [['\\bSK', '[A-Fa-f\\d]{32}']] },
  { label: 'sendgrid-key', hosts: 'sendgrid.com sendgrid.net', formats: [['SG\\.', `[\\w=.-]{60,}${SLUG}`]] },
  { label: 'brevo-key', names: 'brevo sendinblue', hosts: 'brevo.com sendinblue.com', formats: [['x(?:key|smtp)sib-', '#{64}-#{16}']] },
  { label: 'resend-key', hosts: 'resend.com', formats: [['\\bre_', '#{8}_#{24}']] },
  { label: 'mailgun-key', hosts: 'mailgun.net', lengths: [36, 50] },
  { label: 'mailchimp-key', hosts: 'mailchimp.com', formats: [['\\b[a-f\\d]{32}-us', '\\d\\d?']] },
  { label: 'facebook-token', hosts: 'facebook.com', lengths: [32], formats: [['\\bEAA[A-Z]', '#{100,}'], ['\\b\\d{15,16}[|%]', `${SLUG}{27,40}`]] },
  { label: 'twitter-token', hosts: 'twitter.com x.com', lengths: [25, 45, 50] },
  { label: 'twitch-token', hosts: 'twitch.tv', lengths: [30] },
  { label: 'notion-token', hosts: 'notion.com', formats: [['ntn_', '#{32,}'], ['\\bsecret_', '#{43}']] },
  { label: 'linear-key', hosts: 'linear.app', formats: [['lin_(?:api|oauth)_', '\\w{32,}']] },
  { label: 'figma-token', hosts: 'figma.com', formats: [['figd_', `${SLUG}{32,}`]] },
  { label: 'asana-token', hosts: 'asana.com', lengths: [32] },
  { label: 'hubspot-token', hosts: 'hubapi.com', lengths: [36], formats: [['pat-(?:na|eu)\\d-', UUID]] },
  { label: 'zendesk-token', hosts: 'zendesk.com', lengths: [40] },
  { label: 'intercom-token', hosts: 'intercom.io', lengths: [60] },
  { label: 'contentful-token', hosts: 'contentful.com', lengths: [43], formats: [['CFPAT-', `${SLUG}{43}`]] },
  { label: 'typeform-token', hosts: 'typeform.com', formats: [['tfp_', '[\\w.=-]{40,}']] },
  { label: 'dropbox-token', hosts: 'dropboxapi.com', lengths: [64], formats: [['\\bsl\\.', `(?:u\\.)?${PADDED}{130,}`]] },
  { label: 'adobe-secret', hosts: 'adobe.io adobelogin.com', formats: [['p8e-', `${SLUG}{32}`]] },
  { label: 'frameio-token', hosts: 'frame.io', formats: [['fio-u-', `${PADDED}{64}`]] },
  { label: 'intra42-secret', hosts: '42.fr', formats: [['s-s4t2(?:ud|af)-', '#{64}']] },
  { label: 'jwt', names: '', formats: [['(?<![\\w-]{32})eyJ', `${SLUG}{10,}\\.ey${SLUG}{8,}\\.${SLUG}{16,}`]] },
]

const namesOf = ({ label, names = label.replace(/-.*/, '') }: Vendor): string[] => names.match(/\w+/g) ?? []

let byName: Map<string, Vendor> | undefined

/** The vendors that some words name, such as those of a variable, or a program's. */
export function vendorsNamed(words: readonly string[]): Vendor[] {
  byName ??= new Map(VENDORS.flatMap((vendor) => namesOf(vendor).map((name) => [name, vendor])))
  return words.flatMap((word) => byName?.get(word) ?? [])
}

export const ownsHost = ({ hosts = '' }: Vendor, host: string): boolean =>
  hosts.split(' ').some((domain) => domain && `.${host}`.endsWith(`.${domain}`))
