// The guard's lists of names are strings with spaces between. Each is indexed on first use, to keep dsh's start fast.

const sets = new Map<string, ReadonlySet<string>>()

/** Whether `name` is in `list`, which must be a constant: its index is kept. */
export function isIn(list: string, name: string): boolean {
  let set = sets.get(list)
  if (!set) {
    set = new Set(list.match(/\S+/g))
    sets.set(list, set)
  }
  return set.has(name)
}

function indexOf<Entry>(tables: readonly Record<string, Entry>[]): Map<string, Entry[]> {
  const index = new Map<string, Entry[]>()
  for (const table of tables) {
    for (const list in table) {
      const entries = [table[list] as Entry]
      for (const name of list.split(' ')) index.set(name, index.get(name)?.concat(entries) ?? entries)
    }
  }
  return index
}

/** Finds a name's entries in tables whose keys are lists of names. */
export function lookupIn<Entry>(...tables: Record<string, Entry>[]): (name: string) => readonly Entry[] | undefined {
  let index: Map<string, Entry[]> | undefined
  return (name) => {
    index ??= indexOf(tables)
    return index.get(name)
  }
}
