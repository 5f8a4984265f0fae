import type { Context } from '@deepseek-ai/cordis'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import type { Language, Localized } from '../stop-message.ts'
import { notify } from '../text.ts'
import { getOrSet, messageOf, sha256 } from '../values.ts'
import { wordsOfTool } from './calls.ts'
import type { McpServer } from './list-tools.ts'

const TIMEOUT_MS = 15_000
const MAX_NAME_LENGTH = 64

/** The name under which dsh registers a server's tool. */
export function publicToolName(server: string, tool: string): string {
  const joined = `mcp__${server}__${tool}`
  const plain = joined.replace(/[^\w-]/g, '_')
  if (plain === joined && plain.length <= MAX_NAME_LENGTH) return plain
  const hash = sha256(`${server}\0${tool}`).slice(0, 12)
  return `${plain.slice(0, MAX_NAME_LENGTH - hash.length - 1)}_${hash}`
}

/** From the registry and not the loader, since an editor can give a session servers that no row names. */
const serversOf = (ctx: Context, tool: string): McpServer[] =>
  [...ctx.registry.values()]
    .filter(({ name }) => name === 'mcp-client')
    .flatMap(({ fibers }) => [...fibers].map(({ config }) => config))
    .filter((config) => config && tool.startsWith(`mcp__${config.serverName}__`))

const DESTRUCTIVE_WORD = /\b(?:delete|drop|destroy|remove|purge|wipe|erase|truncate|terminate)\b/

const unlisted = (server: string, cause: string): Localized => ({
  en: `The MCP server "${server}" could not be asked which tools are destructive (${cause}), so they go by their names.`,
  'zh-CN': `无法向 MCP 服务器 "${server}" 查询哪些工具具有破坏性（${cause}），因此按工具名称判定。`,
})

/**
 * Says which MCP tools are marked `destructiveHint`. Both lines of dsh drop a tool's annotations, so each server is
 * asked for its list once more, when one of its tools is first called. A tool that is not on that list goes by its name.
 */
export function mcpHints(ctx: Context, language: Language) {
  const lists = new WeakMap<McpServer, Promise<Map<string, boolean>>>()
  const destructive = new Set<string>()

  async function hintsOf(server: McpServer): Promise<Map<string, boolean>> {
    const { serverName } = server
    const { listTools } = await import('./list-tools.ts')
    const warn = (error: unknown) => notify(unlisted(serverName, messageOf(error))[language])
    const tools = await listTools(server, TIMEOUT_MS).catch(warn)
    return new Map(
      tools?.map(({ name, annotations }) => [
        publicToolName(serverName, name),
        annotations?.destructiveHint === true && !annotations.readOnlyHint,
      ]),
    )
  }

  return {
    /** Each call does this first, since a server's row may have changed. */
    async learn({ name }: ToolCall): Promise<void> {
      const asked = serversOf(ctx, name).map((server) => getOrSet(lists, server, () => hintsOf(server)))
      const hints = (await Promise.all(asked)).flatMap((list) => list.get(name) ?? [])
      const isNamedSo = asked.length > 0 && DESTRUCTIVE_WORD.test(wordsOfTool(name))
      if (hints.length > 0 ? hints.includes(true) : isNamedSo) destructive.add(name)
      else destructive.delete(name)
    },
    isDestructive: ({ name }: ToolCall): boolean => destructive.has(name),
  }
}
