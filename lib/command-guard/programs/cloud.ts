import type { Programs } from '../call.ts'
import { hostedDeletes } from './delete-verbs.ts'
import { stopsOn } from './subcommands.ts'

const REMOVE = 'delete|destroy|remove|rm'

export const CLOUD: Programs = {
  'terraform tofu terragrunt': stopsOn({
    cloud: [
      'destroy|destroy-all',
      'run-all|run destroy',
      'apply -destroy|--destroy',
      'apply -auto-approve|--auto-approve',
      'state rm|push',
      'workspace delete',
      'force-unlock',
    ],
  }),
  pulumi: stopsOn({ cloud: ['destroy|down', 'stack rm', 'state delete'] }),
  'cdk cdktf aws-cdk sam serverless sls sst amplify copilot eb azd': stopsOn({
    cloud: [`${REMOVE}|terminate|down`, 'app|env|svc delete|remove'],
  }),
  aws: stopsOn({
    cloud: [
      's3 rb|rm',
      's3 sync --delete',
      's3api put-bucket-acl ... public-read* --acl',
      '* delete-*|batch-delete-*|terminate-*|purge-*|deregister-*|schedule-key-deletion|close-account !delete-message|delete-tags',
    ],
    'read-credentials': [
      'configure export-credentials',
      'sts get-session-token',
      'configure get *secret*|*token*',
      'secretsmanager get-secret-value|batch-get-secret-value',
      'ssm get-parameter* --with-decryption',
    ],
  }),
  gcloud: stopsOn({
    cloud: ['... delete|destroy !config', 'storage rm', 'storage rsync --delete-unmatched-destination-objects'],
    'read-credentials': ['auth ... print-*-token', 'secrets versions access'],
  }),
  'gsutil s3cmd s5cmd': stopsOn({ cloud: ['rm|rb|del', 'rsync -d', 'sync --delete-removed'] }),
  bq: stopsOn({ cloud: ['rm'] }),
  mc: stopsOn({ cloud: ['rm|rb', 'mirror --remove'] }),
  az: stopsOn({
    cloud: ['... delete|delete-batch|purge', 'storage remove'],
    'read-credentials': ['account get-access-token', 'keyvault secret show|download', 'storage account keys list'],
  }),
  azcopy: stopsOn({ cloud: ['remove|rm', 'sync --delete-destination'] }),
  'doctl hcloud linode-cli vultr-cli scw oci openstack ibmcloud aliyun eksctl kops neonctl pscale atlas turso databricks cf b2':
    stopsOn({ cloud: [`... ${REMOVE}|terminate|delete-*|*-delete|deleteinstance*|bulk-delete`] }),
  heroku: stopsOn({
    cloud: ['destroy|*:destroy|*:clear|pg:reset !builds:*|cache:*', 'apps destroy'],
    'read-credentials': ['auth:token'],
  }),
  'fly flyctl': stopsOn({
    cloud: ['destroy', `apps|app|volumes|volume|vol|machine|machines|postgres ${REMOVE}`],
    'read-credentials': ['auth token'],
  }),
  'vercel railway supabase': stopsOn({
    cloud: [`${REMOVE}|down`, `project|projects|domains|env|volume|branches ${REMOVE}`],
  }),
  'netlify ntl firebase': stopsOn({ cloud: ['*:delete|database:remove|hosting:disable|env:clone'] }),
  wrangler: stopsOn({ cloud: ['... delete'] }),
  vault: stopsOn({
    cloud: ['delete', 'kv destroy|delete', 'kv metadata delete', 'secrets|auth disable', 'lease revoke'],
    'read-credentials': ['read', 'kv get', 'print token'],
  }),
  'gh glab': stopsOn({
    cloud: [
      'repo|release|secret|issue|gist|project|ssh-key delete',
      'api ... delete -X|--method',
      'repo edit|update ... public --visibility',
      'repo edit|update --visibility=public',
      'api -xdelete|--method=delete',
      'api ... private=false|visibility=public',
    ],
    'read-credentials': ['auth token', 'auth status -t|--show-token'],
  }),
  'gh glab heroku fly flyctl vercel railway supabase netlify ntl firebase wrangler pulumi eb amplify doppler infisical vault op':
    hostedDeletes,

  'npm pnpm yarn bun lerna': stopsOn({
    publish: ['publish|unpublish|deprecate !run|run-script', 'npm publish'],
    'read-credentials': ['config get *_auth*|*authtoken', 'get *_auth*'],
  }),
  'cargo poetry uv hatch flit pdm vsce': stopsOn({ publish: ['publish|yank|unpublish'] }),
  twine: stopsOn({ publish: ['upload !testpypi'] }),
  'gem nuget': stopsOn({ publish: ['push|yank|delete'] }),
  dotnet: stopsOn({ publish: ['nuget push|delete'] }),
}
