/** What `start.ts` does, for pip's executable, which cannot be given a script to run. */
import { stopPreloading } from '../../os/bundles.ts'
import { cacheCompiledCode } from '../runtime-folder.ts'
import { shareRootConfig } from './root-config.ts'

stopPreloading('preload')
cacheCompiledCode()
shareRootConfig()
