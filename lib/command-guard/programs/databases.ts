import type { Call, Programs } from '../call.ts'
import { destructiveSql, isScratchDatabase } from '../code/sql.ts'
import { isInTemp } from '../paths/zones.ts'
import { isUnknown } from '../words.ts'
import { always, stopsOn, summary } from './subcommands.ts'

/** `.drop()`, `.dropDatabase()`, and `.deleteMany({})` or `.updateMany({}, …)` with no filter. */
const MONGO_LOSS =
  /\.(?:drop(?:Database|AllUsers)?\(|(?:deleteMany|remove)\(\s*(?:\{\s*\}\s*)?\)|updateMany\(\s*\{\s*\})/
const losesMongoData = (line: string): boolean => MONGO_LOSS.test(line)
const destructiveMongo = (code: string): string | undefined => code.split(/[;\n]/).find(losesMongoData)?.trim()
const destructiveRedis = (text: string): string | undefined =>
  /^[ \t]*(flush(?:all|db)|shutdown nosave)\b/im.exec(text)?.[1]

const CLIENT_OPTIONS = '-h --host -f --file -i'

/** Statements may be in any argument, on standard input, or in a file. */
const client =
  (findLoss: (text: string) => string | undefined) =>
  (call: Call, words = call.args): void => {
    const options = call.options(CLIENT_OPTIONS)
    const files = options.values('-f', '--file', '-i').map((file) => call.script(file) ?? '')
    const inline = words.map((word) => word.replace(/^--[\w-]+=|^-[ceqQ](?=\w+ )/, ''))
    const loss = [...inline, call.stdin?.join('\n') ?? '', ...files].map(findLoss).find(Boolean)
    if (loss) call.stop('database', loss)
    else if (call.args.some(isUnknown)) call.unclear()
    for (const address of [...options.values('-h', '--host'), ...inline.filter((word) => /^[\w+]+:\/\//.test(word))]) {
      if (!address.startsWith('/') && !address.includes(':///')) call.sendsTo(address)
    }
  }

const REDIS_OPTIONS = '-h -p -a -n -u -s -r -i --user --pass --cacert --cert --key --cluster'
const redisClient = client(destructiveRedis)
const sqlClient = client(destructiveSql)

function sqlite(call: Call): void {
  const [file = ':memory:'] = call.options().operands
  call.touch('read', [file])
  if (file === ':memory:' || isInTemp(call.key(file), call.place) || isScratchDatabase(file)) return
  sqlClient(call)
  const attachesOthers = [...call.args, ...(call.stdin ?? [])].some((text) => /\battach\b|\.open\b/i.test(text))
  if (call.stops.length > 0 && !attachesOthers) call.record({ kind: 'sql', path: call.resolve(file) })
}

const railsTasks = stopsOn({
  database: ['... db:drop*|db:reset|db:purge*|db:truncate_all|db:schema:load|db:migrate:reset'],
})

export const DATABASES: Programs = {
  'psql pgcli mysql mariadb mycli sqlcmd invoke-sqlcmd invoke-dbaquery sqlplus cqlsh cypher-shell clickhouse clickhouse-client cockroach snowsql usql mysqlsh mssql-cli trino presto beeline spark-sql':
    sqlClient,
  // These pass statements on: `prisma db execute`, `wp db query`, `manage.py dbshell`.
  'bq wrangler turso heroku prisma supabase pscale railway wp drush rails manage.py console': sqlClient,
  'sqlite3 sqlite litecli duckdb': sqlite,
  'mongo mongosh': client(destructiveMongo),
  'redis-cli valkey-cli': (call) => {
    const urls = call.args.filter((word) => word.includes('://'))
    redisClient(call, [call.options(REDIS_OPTIONS).operands.join(' '), ...urls])
    const deletesMany = call.args.some((word) => /^(?:del|unlink)$/i.test(word)) && call.args.some(isUnknown)
    if (deletesMany) call.stop('database', summary(call))
  },
  'dropdb dropuser pg_dropcluster pg_resetwal': always('database'),
  'mysqladmin mariadb-admin': stopsOn({ database: ['... drop'] }),
  pg_restore: stopsOn({ database: ['--clean|-c !-l|--list'] }),
  'mongorestore mongoimport': stopsOn({ database: ['--drop'] }),
  sqllocaldb: stopsOn({ database: ['delete'] }),
  etcdctl: stopsOn({ database: ['del --prefix|--from-key'] }),
  'kafka-topics kafka-topics.sh': stopsOn({ database: ['--delete'] }),
  rabbitmqctl: stopsOn({ database: ['reset|force_reset|purge_queue|delete_queue|delete_vhost'] }),
  influx: stopsOn({ database: ['bucket|org delete', 'delete'] }),

  prisma: stopsOn({ database: ['migrate reset', 'db push --force-reset|--accept-data-loss'] }),
  'rails rake': (call) => {
    const forTests = call.scope.get('RAILS_ENV')?.[0] === 'test' || call.args.includes('RAILS_ENV=test')
    if (!forTests) railsTasks(call)
  },
  'manage.py django-admin django': stopsOn({ database: ['flush|reset_db', 'migrate * zero'] }),
  artisan: stopsOn({ database: ['migrate:fresh|migrate:reset|migrate:refresh|db:wipe'] }),
  console: stopsOn({ database: ['doctrine:database:drop|doctrine:schema:drop'] }),
  'alembic flask': stopsOn({ database: ['... downgrade base'] }),
  'drizzle-kit': stopsOn({ database: ['push --force'] }),
  'dbmate migrate goose': stopsOn({ database: ['... drop|reset'] }),
  'wp drush': stopsOn({ database: ['db reset|drop|clean', 'site empty', 'sql:drop|sql-drop'] }),
  'pg_dump pg_dumpall mysqldump': (call) => call.touch('write', call.options(CLIENT_OPTIONS).values('-f', '--file')),
  'sequelize sequelize-cli': stopsOn({ database: ['db:drop|db:migrate:undo:all'] }),
  'typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm': stopsOn({ database: ['schema:drop'] }),
  knex: stopsOn({ database: ['migrate:rollback --all'] }),
  flyway: stopsOn({ database: ['clean'] }),
  liquibase: stopsOn({ database: ['dropall|drop-all'] }),
  mix: stopsOn({ database: ['ecto.drop|ecto.reset'] }),
  'diesel sqlx': stopsOn({ database: ['database drop|reset'] }),
  'dotnet dotnet-ef': stopsOn({ database: ['ef database drop', 'database drop'] }),
  supabase: stopsOn({ database: ['db reset'] }),
}
