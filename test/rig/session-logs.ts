// Stored sessions, made without a turn for each.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { decompress } from 'fzstd'
import { placeOf } from '../../lib/dsh/stored-sessions.ts'

const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex')

/** A zstd frame of one block that is stored as it is. */
export function frame(text: string): Buffer {
  const block = Buffer.alloc(3)
  block.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 0, 3)
  return Buffer.concat([ZSTD_MAGIC, Buffer.from('0058', 'hex'), block, Buffer.from(text)])
}

/** The one real log that the home has. */
export function logIn(home: string): string {
  const root = join(home, 'sessions')
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' })
  return join(root, names.find((name) => /^--.*\.zstd$/.test(name)) ?? '')
}

/** Copies that log, each time with an id of its own, until the home has `total` sessions in 20 projects. */
export function multiplySessions(home: string, total: number): void {
  const file = logIn(home)
  const log = readFileSync(file)
  const headerEnd = log.indexOf(ZSTD_MAGIC, 1)
  const real = JSON.parse(Buffer.from(decompress(log.subarray(0, headerEnd))).toString())
  for (let number = 1; number < total; number++) {
    const header = { ...real, id: `session-${crypto.randomUUID()}`, cwd: join(real.cwd, `project-${number % 20}`) }
    const folder = join(home, 'sessions', ...placeOf(header))
    mkdirSync(folder, { recursive: true })
    const bytes = Buffer.concat([frame(`${JSON.stringify(header)}\n`), log.subarray(headerEnd)])
    writeFileSync(join(folder, basename(file)), bytes)
  }
}
