// `report --by`: spend alone, a row a group.
import { printable } from '../../lib/text.ts'
import { noSpend, type Spending, type SpendTally } from './spending.ts'

export type Grouping = 'project' | 'model' | 'day' | 'month' | 'session' | 'profile'

/** The group's name is under the word of `--by`. It is null for the records that do not say. */
export type Group = Spending & { [Key in Grouping]?: string | null }

const GROUPS: Record<Grouping, (spend: SpendTally) => Group[]> = {
  project: (spend) => spend.summary().byProject,
  model: (spend) => spend.summary().byModel.map(({ route, ...sums }) => ({ model: route, ...sums })),
  day: (spend) => spend.summary().byDay,
  month: (spend) => spend.summary().byMonth,
  session: (spend) => spend.everySession().map(({ sessionId, ...sums }) => ({ session: sessionId, ...sums })),
  profile: (spend) => spend.summary().byProfile,
}

export const groupsOf = (spend: SpendTally, by: Grouping): Group[] => GROUPS[by](spend)

export const UNKNOWN = '(unknown)'

/** The columns that name a group. */
export const nameColumns = (by: Grouping): Grouping[] => (by === 'session' ? [by, 'project'] : [by])

/** A spreadsheet runs a cell that starts with one of these, quoted or not. An apostrophe makes it text. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/

function textCell(name: string | null | undefined): string {
  const text = printable(name ?? UNKNOWN).replace(/[\t\n]/g, ' ')
  // Where the separator is a semicolon, a spreadsheet starts a cell after each one.
  const inert = text.replace(/(^|;)([^;]*)/g, (whole, start, part) =>
    FORMULA.test(part.replaceAll('"', '')) ? `${start}'${part}` : whole,
  )
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert
}

/** Without an exponent, which small costs would get. */
const numberCell = (figure: number) => figure.toFixed(8).replace(/\.?0+$/, '')

export function groupsCsv(groups: Group[], by: Grouping): string {
  const names = nameColumns(by)
  const figures = Object.keys(noSpend()) as (keyof ReturnType<typeof noSpend>)[]
  const row = (group: Group) => [
    ...names.map((name) => textCell(group[name])),
    ...figures.map((name) => numberCell(group[name])),
  ]
  return [[...names, ...figures], ...groups.map(row)].map((cells) => cells.join()).join('\n')
}
