import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

/** A JSON server on a free loopback port. It never keeps the test process alive. */
export async function serve(handle: (body: any, response: ServerResponse, request: IncomingMessage) => unknown) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined)
    const isUpload = request.headers['content-type']?.startsWith('multipart/')
    if (body !== undefined) await handle(JSON.parse((!isUpload && body) || 'null'), response, request)
  })
  server.on('connection', (socket) => socket.unref())
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return {
    server,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}

export const sendJson = (response: ServerResponse, body: unknown, status = 200) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
