/** Starts a piece of work once there is room for it, and gives its result. */
export type Limiter = <Value>(work: () => Promise<Value>) => Promise<Value>

/** Runs at most `width` pieces of work at a time, in the order they were given. */
export function limiter(width: number): Limiter {
  const waiting: (() => void)[] = []
  let running = 0
  return async (work) => {
    if (running < width) running++
    else await new Promise<void>((resolve) => waiting.push(resolve))
    try {
      return await work()
    } finally {
      // The place passes straight to the next in line, if there is one.
      const next = waiting.shift()
      if (next) next()
      else running--
    }
  }
}
