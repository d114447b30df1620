/** An API key or a link's token; or the half of a remembered device's login that is not in its cookie. */
export type Login = { key: string } | { device: string };

export function authorization(login: Login): string {
  return "key" in login ? `Bearer ${login.key}` : `Device ${login.device}`;
}
