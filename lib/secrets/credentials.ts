import { type Detector, findingAt } from './detector.ts'
import { isPlaceholder, looksRandom } from './plausibility.ts'

/** `user:password@`, or a token that stands alone as the user. */
export const urlCredentials: Detector = {
  pattern: /:\/\/(?:([^\s:/@"'`<>[]{0,100}):([^\s/"'`<>]{3,200})|([A-Za-z\d]{36,200}))@(?=[\w[$])/g,
  judge(match) {
    const [user, password] = [match[1], match[2] ?? match[3] ?? '']
    const isPort = /^\d{1,5}[?#,]/.test(password)
    if (isPort || password === user || isPlaceholder(password) || /^[A-Z_]+$|^x-oauth-basic$/.test(password))
      return undefined
    return findingAt(match, 'secret', 'url-password', password, 1)
  },
}

/** `Authorization: Bearer …` and its kin, and curl's `-u user:password`. */
export const authorizations: Detector = {
  pattern:
    /[Bz-](?<=B|oriz|-)(?:(?:earer |ation["']?[:=] ?["']?(?:Basic|bearer|[Tt]oken) )([\w+/.~-]{12,}=*)|u(?:ser)?[ =]["']?[\w.@-]{1,64}:([^\s"']{8,200}))/g,
  judge(match) {
    const value = match[1] ?? match[2] ?? ''
    return looksRandom(value) && !isPlaceholder(value) ? findingAt(match, 'secret', 'authorization', value) : undefined
  },
}
