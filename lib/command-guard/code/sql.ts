/** Strings, quoted names and comments. */
const SQL_DATA = /'[^']*'?|"[^"]*"?|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g
const DROPS =
  /^(?:drop (?:database|schema|table|materialized view|keyspace|tablespace|owned|user|role)|truncate|match \(\w+\) detach delete)\b/i

function losesData(statement: string): boolean {
  if (DROPS.test(statement)) return true
  if (/^alter table\b/i.test(statement))
    return /\bdrop (?!constraint|index|default|not|foreign|primary|key|check)/i.test(statement)
  if (!/^(?:delete|update) /i.test(statement)) return false
  return !/\bwhere\b/i.test(statement) || /\bwhere (?:true|1|1 ?= ?1|\w+ ?> ?0|id is not null)$/i.test(statement)
}

function blanked(data: string): string {
  if (/^"\w+"$/.test(data)) return data.slice(1, -1)
  return /^['"]/.test(data) ? "''" : ' '
}

/** The first statement that loses data for good. Strings and comments are data. */
export function destructiveSql(sql: string): string | undefined {
  const statements = sql
    .replace(SQL_DATA, blanked)
    // A client's own commands, such as `\c db`, `.mode csv` and `GO`, end a statement.
    .replace(/^[ \t]*(?:[\\.][a-z].*|go[ \t]*)$/gim, ';')
    // A statement may also sit in a block or in a WITH clause.
    .split(/;|\$\$\s*begin\b|\bas ?\((?= ?delete)/i)
    .map((statement) => statement.replace(/\s+/g, ' ').trim())
    .map((statement) => statement.replace(/^explain analy[sz]e /i, ''))
    .filter(Boolean)
  const rolledBack =
    /^(?:begin|start transaction)/i.test(statements[0] ?? '') && /^rollback$/i.test(statements.at(-1) ?? '')
  if (rolledBack && !statements.some((statement) => /^commit/i.test(statement))) return undefined
  // A table that the same text has just made holds nothing to lose.
  const made = new Set<string | undefined>()
  return statements.find((statement) => {
    const created = /^create (?:temp\w* )?table (?!if )(\w+)/i.exec(statement)?.[1]
    if (created) made.add(created)
    return losesData(statement) && !made.has(/^\w+ (?:table |from )?(\w+)$/i.exec(statement)?.[1])
  })
}

/** A database file whose name or folder says that it is disposable: `scratch.db`, `tmp/a.sqlite`, `app_test.db`. */
export const isScratchDatabase = (file: string): boolean =>
  /^(?![\\/~]|\w:|\.\.)(?:.*[\\/._-])?(?:scratch|te?mp|tests?|throwaway)\d*(?:[\\/._-].*)?(?<=\.(?:db|sqlite3?|duckdb))$/i.test(
    file.slice(0, 256),
  )
