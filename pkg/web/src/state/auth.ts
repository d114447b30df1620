// Signing in and out. A key lives only in the page's memory; a remembered device has a login of its own.
import { batch, signal } from "@preact/signals";
import { Client, NEVER_LEFT } from "../api/http";
import type { Login } from "../api/login";
import { Manage } from "../api/manage";
import { ApiError, asProblem, type Problem } from "../api/problem";
import { deviceName } from "./device-name";
import { pairingCode, secretIn } from "./fragment";
import { pageAwake, withdrawAll } from "./notifications";
import { Polled } from "./polled";
import {
  forgetDevice,
  keepTabs,
  onDeviceChange,
  type RememberedDevice,
  rememberDevice,
  rememberedDevice,
} from "./remembered";
import { clearToast, showToast } from "./toast";
import { Workspace } from "./workspace";

const RESUME_EVERY_MS = 2_000;

/** Set while signed in. */
export const workspace = signal<Workspace | undefined>(undefined);

/** Set while a remembered login waits for the server's word. */
export const resuming = signal<Polled<void> | undefined>(undefined);

/** Why the user was signed out, if they did not ask to be. */
export const signOutReason = signal("");

/** The device that this page is signed in as, or is about to be. */
let device: RememberedDevice | undefined;
let stopKeeping = () => {};
let following = false;
/** Its answer clears the cookie, so the next one must not be set before it. */
let signingOut: Promise<unknown> | undefined;

const isRefusal = (error: unknown) => asProblem(error).code === "unauthenticated";
const removeDevice = (as: Login, id: string) => new Manage(new Client(as)).removeDevice(id, { left: NEVER_LEFT });

/** Takes up the remembered login, if there is one, and from then on follows this browser's other pages. */
export function followRememberedLogin(): void {
  if (following) return;
  following = true;
  const follow = () => {
    const stored = rememberedDevice();
    const usesKey = workspace.peek() && !device;
    if (usesKey || stored?.id === device?.id) return;
    if (stored) resume(stored);
    else expel(device, "This device was signed out in another of this browser’s tabs.");
  };
  onDeviceChange(follow);
  follow();
}

export async function signIn(pasted: string, remember: boolean): Promise<void> {
  const key = pasted.trim();
  // An installed app has no address bar to put a sign-in link in.
  pairingCode.value = secretIn(key, "pair");
  if (pairingCode.value !== undefined) return;
  const wrongKey = new ApiError(
    "unauthenticated",
    "That is not this server’s API key. Copy the whole key and try again.",
  );
  // Other characters cannot travel in a header, and fetch would fail as if the server were down.
  if (!/^[\x20-\x7e]+$/.test(key)) throw wrongKey;
  try {
    if (remember) await becomeDevice(key);
    else (await introduce({ key }))();
  } catch (error) {
    // Only the server knows whether a named key was disabled or has expired.
    throw isRefusal(error) && !/owlk_/i.test(key) ? wrongKey : error;
  }
}

/** Trades a key or a pairing code for a login of this device's own, in place of any other. */
export async function becomeDevice(secret: string): Promise<void> {
  await signingOut;
  const former = rememberedDevice();
  const { id, proof } = await new Manage(new Client({ key: secret })).addDevice(deviceName(), { left: NEVER_LEFT });
  const made = { id, proof };
  const enter = await introduce({ device: proof }, made).catch((error) => {
    // The login is made, so a server that has since gone quiet is only waited for.
    if (!isRefusal(error)) return () => resume(made);
    void removeDevice({ key: secret }, id).catch(() => {});
    throw new ApiError(
      "invalid",
      "This browser did not keep OwlMux’s cookie, so it cannot be remembered. Allow cookies for this site, or sign in with a key and without “Remember this device”.",
    );
  });
  const kept = rememberDevice(made);
  enter();
  if (!kept) showToast("This browser blocks storage, so you are signed in only until the page is reloaded.");
  // Its cookie has just been replaced, so this only tidies the list.
  if (former) void removeDevice({ device: proof }, former.id).catch(() => {});
}

/** Also ends this browser's remembered login, whichever of its pages made that. */
export function signOut(): void {
  const ending = device ?? rememberedDevice();
  expel(ending, "");
  if (!ending) return;
  signingOut = removeDevice({ device: ending.proof }, ending.id).catch((error) => {
    if (isRefusal(error)) return;
    signOutReason.value =
      "You are signed out, but the server could not be told. It lists this device until you sign it out under Access, or it expires.";
  });
}

function resume(stored: RememberedDevice): void {
  const attempts = new Polled<void>(async (unwanted) => {
    const enter = await introduce({ device: stored.proof }, stored).catch((error) => {
      if (isRefusal(error)) return () => expel(stored, asProblem(error).message);
      throw error;
    });
    if (!unwanted.aborted) enter();
  }, RESUME_EVERY_MS);
  batch(() => {
    leave();
    device = stored;
    resuming.value = attempts;
  });
  stopKeeping = attempts.start(pageAwake);
}

/** Asks the server whose login it is, and returns the function that enters their workspace. */
async function introduce(login: Login, as?: RememberedDevice): Promise<() => void> {
  const client = new Client(login);
  const me = await client.me();
  const deployment = await client.deployment();
  return () =>
    batch(() => {
      leave();
      const entered: Workspace = new Workspace(login, deployment, me, (problem) => {
        if (workspace.peek() === entered) expel(as, whyRefused(problem, as));
      });
      device = as;
      if (as) stopKeeping = keepTabs(entered, as.id);
      workspace.value = entered;
    });
}

/** What the server says of an unknown key is for someone who has just typed it. */
function whyRefused({ code, message }: Problem, as?: RememberedDevice): string {
  return as || code === "revoked"
    ? message
    : "The server no longer accepts your API key. Sign in again, or ask an admin.";
}

function expel(as: RememberedDevice | undefined, reason: string): void {
  batch(() => {
    leave();
    signOutReason.value = reason;
  });
  forgetDevice(as?.id);
  void withdrawAll();
}

function leave(): void {
  stopKeeping();
  workspace.peek()?.dispose();
  device = workspace.value = resuming.value = undefined;
  signOutReason.value = "";
  clearToast();
}
