import type { ShellRun } from '../../../lib/dsh/shell.ts'
import type { VerifierConfig } from '../config.ts'
import type { FileScope } from '../files.ts'

/** All that a validator may touch. */
export interface Surroundings extends FileScope, Pick<VerifierConfig, 'commandTimeoutMs' | 'matchTimeoutMs'> {
  reply(): string
  /** Absent where commands are off. */
  runCommand?: (command: string, workdir: string) => Promise<ShellRun>
}
