// Sends fetch() through the proxy on a Node that is too old for NODE_USE_ENV_PROXY. API clients are
// built on fetch(), and only the proxy can put their key in. Nothing is loaded before the first call.
"use strict";

const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1\]?)$/;

/**
 * Opens a connection for undici, through a CONNECT tunnel unless it is to the loopback.
 * @param {{hostname: string, protocol: string, port?: string, servername?: string}} target
 * @param {(error: Error | null, socket?: import("node:net").Socket) => void} done
 * @returns {void}
 */
function connect({ hostname, protocol, port, servername }, done) {
  const number = Number(port) || (protocol === "https:" ? 443 : 80);
  /** @param {import("node:net").Socket} socket */
  const finish = (socket) => {
    if (protocol !== "https:") return done(null, socket);
    const secure = require("node:tls").connect({ socket, host: hostname, servername });
    secure.once("error", done).once("secureConnect", () => done(null, secure.off("error", done)));
  };
  if (LOOPBACK.test(hostname)) {
    const socket = require("node:net").connect(number, hostname.replace(/[[\]]/g, ""));
    socket.once("error", done).once("connect", () => finish(socket.off("error", done)));
    return;
  }
  const proxy = new URL(process.env.https_proxy ?? "");
  const login = Buffer.from(`${proxy.username}:${proxy.password}`).toString("base64");
  const request = require("node:http").request({
    host: proxy.hostname,
    port: proxy.port,
    method: "CONNECT",
    path: `${hostname}:${number}`,
    headers: { "Proxy-Authorization": `Basic ${login}` },
  });
  request.once("error", done).end();
  request.once("connect", (response, socket) => {
    if (response.statusCode === 200) return finish(socket);
    socket.destroy();
    done(new Error(`${hostname}: ${response.statusMessage}`));
  });
}

const usesProxyItself =
  process.allowedNodeEnvironmentFlags.has("--use-env-proxy") || parseInt(process.versions.node) >= 24;

if (!usesProxyItself && typeof globalThis.fetch === "function" && process.env.https_proxy) {
  const plainFetch = globalThis.fetch;
  /** @type {object | undefined} */
  let dispatcher;
  /** @type {typeof fetch} */
  globalThis.fetch = function fetch(input, options) {
    // Node does not export its own undici. Using Headers loads it, and it then sets its dispatcher.
    new Headers();
    const Agent = globalThis[DISPATCHER]?.constructor;
    if (options?.dispatcher || Agent?.name !== "Agent") return plainFetch(input, options);
    dispatcher ??= new Agent({ connect });
    return plainFetch(input, { ...options, dispatcher });
  };
}
