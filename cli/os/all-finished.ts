/** Like `Promise.all`, but a failure waits for the rest, so that nothing is still writing when the caller cleans up. */
export async function allFinished<Value>(work: readonly Value[]): Promise<Awaited<Value>[]> {
  await Promise.allSettled(work)
  return Promise.all(work)
}
