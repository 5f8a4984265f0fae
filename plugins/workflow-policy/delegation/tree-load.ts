/** The children at work under one root session. */
export class TreeLoad {
  #started = 0
  readonly #children = new Set<string>()
  /** Calls that were admitted and whose child has not arrived, each with its caller. Parallel calls must all count. */
  readonly #reservations = new Map<symbol, string>()

  get running(): number {
    return this.#children.size + this.#reservations.size
  }

  get started(): number {
    return this.#started + this.#reservations.size
  }

  startCountAgain(): void {
    this.#started = 0
  }

  reserve(call: symbol, parentId: string): void {
    this.#reservations.set(call, parentId)
  }

  release(call: symbol): void {
    this.#reservations.delete(call)
  }

  /** Uses up one of the parent's reservations, if it has any. */
  claim(parentId: string): boolean {
    const [call] = [...this.#reservations].find(([, caller]) => caller === parentId) ?? []
    return call !== undefined && this.#reservations.delete(call)
  }

  arrive(childId: string): void {
    this.#children.add(childId)
    this.#started++
  }

  leave(childId: string): void {
    this.#children.delete(childId)
  }
}
