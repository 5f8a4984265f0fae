export const DAY_MS = 86_400_000

/** Daily caps and daily files both turn over at midnight UTC. */
export const utcDay = (time: number): string => new Date(time).toISOString().slice(0, 10)
