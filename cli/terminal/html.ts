/** Markup that is already safe. Anything else put into `html` is text. */
export class Html {
  readonly markup: string

  constructor(markup: string) {
    this.markup = markup
  }
}

type Content = Html | string | number | false | readonly Content[]

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup
  if (typeof content === 'object') return content.map(markupOf).join('')
  return content === false ? '' : String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Html(String.raw({ raw: parts }, ...values.map(markupOf)))
