/** What `start.ts` does, for pip's executable, which cannot be given a script to run. */
import { stopPreloading } from '../../os/bundles.ts'
import { cacheModules } from '../../os/compiled-code.ts'
import { shareRootConfig } from './root-config.ts'

stopPreloading('preload')
cacheModules()
shareRootConfig()
