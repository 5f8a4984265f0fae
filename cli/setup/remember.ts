import { writeIfChanged } from '../os/write-if-changed.ts'
import { releaseLine } from '../runtime/install.ts'
import { stampOf } from '../runtime/node.ts'
import type { Provisioned } from '../runtime/provision/dsh.ts'
import { type Remembered, rememberedFile } from '../runtime/remembered.ts'

export function remember(home: string, { dsh, git }: Provisioned, freeOnly: true | undefined): void {
  const { source, location, node, nodeVersion } = dsh
  const remembered: Remembered = {
    v: 1,
    source,
    location,
    line: releaseLine(dsh),
    node,
    nodeVersion,
    nodeStamp: stampOf(node),
    git,
    freeOnly,
  }
  writeIfChanged(rememberedFile(home), `${JSON.stringify(remembered, null, 2)}\n`)
}
