import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build, transform } from 'esbuild'
import { TITLES } from '../browser/titles.ts'
import { panelFolder } from '../lib/store/locations.ts'
import { PACKAGE_NAME } from '../lib/vocabulary.ts'

/** A script that throws as it loads would take dsh's page down, so ours then stands in an empty plugin. */
const registration = (code: string) => `window.__ModuleLoader__.load({
  id: ${JSON.stringify(PACKAGE_NAME)},
  factory(require) {
    const module = { exports: {} }
    try {
      ${code}
      return module.exports
    } catch (error) {
      console.error(error)
      return { apply() {} }
    }
  },
})`

/** A package of its own, so that no other file of ours that dsh loads by its path, on either line, brings the script. */
const MANIFEST = {
  name: PACKAGE_NAME,
  type: 'module',
  exports: { './client': './client.js' },
  dsh: { client: { platform: 'web' } },
}

async function pageScript(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: ['browser/index.tsx'],
    bundle: true,
    write: false,
    format: 'cjs',
    loader: { '.css': 'text' },
    external: ['react', '@deepseek-ai/*'],
    logLevel: 'warning',
  })
  const options = { minify: true, target: 'es2023', charset: 'utf8' } as const
  return (await transform(registration(outputFiles.map(({ text }) => text).join('')), options)).code
}

function write(folder: string, name: string, text: string): void {
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, name), text)
}

/** The panel in dsh's web page, and the titles on its Plugins page. */
export async function bundleBrowser(): Promise<void> {
  write(panelFolder, 'client.js', await pageScript())
  write(panelFolder, 'index.js', 'export function apply() {}\n')
  write(panelFolder, 'package.json', JSON.stringify(MANIFEST))
  for (const [row, languages] of Object.entries(TITLES)) {
    for (const [language, [title, description]] of Object.entries(languages))
      write(join('dist', 'locale', row), `${language}.json`, JSON.stringify({ meta: { title, description } }))
  }
}
