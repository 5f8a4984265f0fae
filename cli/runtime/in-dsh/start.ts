/** `node start.cjs ENTRY ARGS…` is `node ENTRY ARGS…`, in a process that we have prepared. */
import Module from 'node:module'
import { useProxy } from '../proxy.ts'
import { lineOfDsh } from '../release-line.ts'
import { cacheCompiledCode } from '../runtime-folder.ts'
import { shareRootConfig } from './root-config.ts'

process.argv.splice(1, 1)
const [, entry = ''] = process.argv
cacheCompiledCode()
shareRootConfig()
if (lineOfDsh(entry) === '0.1') useProxy()
Module.runMain(entry)
