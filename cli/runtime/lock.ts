import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { packageRoot } from '../../lib/store/locations.ts'

export const DSH_PACKAGE = '@deepseek-ai/dsh'
export const BASE_BUNDLE = '@deepseek-ai/dsh-base'

/** What a dsh release is made of. Its own ranges let the framework float to versions that it cannot boot on. */
export interface Release {
  version: string
  /** Exact versions, by package name. */
  framework: Record<string, string>
}

/** The release of a line that this project installs and is tested on. */
export interface Pin extends Release {
  tag: string
  commit: string
  /** The range of Node versions that it runs on. */
  node: string
}

export interface TreePin extends Pin {
  /** Of `FROZEN_TREE`. */
  treeSha256: string
}

export interface PinnedPackage {
  name: string
  version: string
  integrity: string
}

export interface Wheel {
  /** Its file's name in a package index. */
  name: string
  sha256: string
  /** On Linux, the npm package with the Landlock launcher, which the wheel leaves out. */
  native?: PinnedPackage
}

export interface WheelPin extends Pin {
  /** By `platform-arch`. */
  wheels: Record<string, Wheel>
}

/** The pin, which is a wheel, and under `npm` that of the 0.1 line. */
export interface Lock extends WheelPin {
  repository: string
  pnpm: string
  npm: TreePin
}

export const PLATFORM = `${process.platform}-${process.arch}`

export const LOCK_FILE = join(packageRoot, 'upstream.lock')

/** pnpm's lockfile for the `npm` pin: every package, with its hash. */
export const FROZEN_TREE = join(packageRoot, 'runtime', 'pnpm-lock.yaml')

export const readLock = (): Lock => JSON.parse(readFileSync(LOCK_FILE, 'utf8'))

export const pinOf = (line: Line, lock = readLock()): TreePin | WheelPin => (line === '0.1' ? lock.npm : lock)

/** The hash that fixes a pin's files on this platform. Empty where there is no wheel. */
export const pinHash = (pin: TreePin | WheelPin): string =>
  'wheels' in pin ? (pin.wheels[PLATFORM]?.sha256 ?? '') : pin.treeSha256
