/** `node start.cjs ENTRY ARGS…` is `node ENTRY ARGS…`, in a process that we have prepared. */
import Module from 'node:module'
import { cacheModules } from '../../os/compiled-code.ts'
import { useProxy } from '../proxy.ts'
import { lineOfDsh } from '../release-line.ts'
import { keepResolutions } from './resolutions.ts'
import { shareRootConfig } from './root-config.ts'

process.argv.splice(1, 1)
const [, entry = ''] = process.argv
cacheModules()
keepResolutions(entry)
shareRootConfig()
if (lineOfDsh(entry) === '0.1') useProxy()
Module.runMain(entry)
