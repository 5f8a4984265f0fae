import type { Stop } from './stop.ts'

export interface Effect {
  access: 'read' | 'write' | 'delete'
  /** Resolved; the folder itself where all that is in it is meant. */
  path: string
}

/** One simple command of a command line. A wrapper and what it runs are both parts. */
export interface Part {
  /** Its words, unquoted and expanded, with the program's bare name first. */
  readonly text: string
  /** Its operands and redirections as resolved paths. Reading this looks at the file system. */
  readonly paths: readonly string[]
  /** What it is known to read, write or delete, stopped or not. Reading this looks at the file system too. */
  readonly effects: readonly Effect[]
  readonly stops: readonly Stop[]
  /** The hosts that it sends to. */
  readonly hosts: readonly string[]
  /** Whether all it does is run other parts. */
  readonly wrapper: boolean
}
