import { basename, join, resolve } from 'node:path'
import { expandHome, isProbe, stateDir } from './locations.ts'

/** A path from config, taken from the state folder. A probe keeps to its scratch folder wherever the path points. */
export const statePath = (configured: string): string =>
  isProbe() ? join(stateDir(), basename(configured)) : resolve(stateDir(), expandHome(configured))
