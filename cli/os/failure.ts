/** An error that we can explain: what went wrong, and what to do next. It ends the command with exit code 2. */
export class Failure extends Error {
  override readonly name = 'Failure'
  /** The stable id of the step that failed. */
  readonly step: string
  readonly fix: string

  constructor(step: string, message: string, fix: string) {
    super(message)
    this.step = step
    this.fix = fix
  }
}

/** By name, because each command is bundled with its own copy of the class. */
export const isFailure = (error: unknown): error is Failure => error instanceof Error && error.name === 'Failure'
