import { pageBase } from "./http";
import type { Login } from "./login";

/** Its hello is the first frame, and is sent before any other listener hears that it is open. */
export function dial(login: Login, path = "api/v1/attach"): WebSocket {
  const socket = new WebSocket(new URL(path, pageBase).href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => socket.send(JSON.stringify({ type: "hello", ...login })));
  return socket;
}

/** No event follows. */
export function hangUp(socket: WebSocket): void {
  socket.onopen = socket.onmessage = socket.onclose = null;
  socket.close(1000);
}
