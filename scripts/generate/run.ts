// `npm run generate`: rewrites the config reference and schemas/ from the schemas in the code.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../cli/os/files.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { generatedFiles } from './files.ts'

const files = generatedFiles()
rmSync(join(packageRoot, 'schemas'), { recursive: true, force: true })
for (const [path, text] of files) writeAtomic(join(packageRoot, path), text)
