// The browser's notifications: whether they are on, and showing one.
import { computed, signal } from "@preact/signals";
import type { SessionRef } from "../api/http";
import { pageVisible } from "./browser";
import { settings } from "./settings";
import { showToast } from "./toast";

/** Where a click on a notification leads. */
export interface Destination {
  machineId: string;
  session: SessionRef;
  window: string;
}

const supported = "Notification" in window && "serviceWorker" in navigator;
const isGranted = () => supported && Notification.permission === "granted";

// The user can change the permission in the browser, and then comes back to the page.
const granted = signal(isGranted());
addEventListener("focus", () => {
  granted.value = isGranted();
});

/** Turned on, and allowed by the browser. */
export const notifying = computed(() => settings.notifications.value && granted.value);

/** A hidden page asks nothing, unless it is to notify. */
export const pageAwake = computed(() => pageVisible.value || notifying.value);

/** Call it from a click, since turning on may ask for permission. Returns why they cannot be turned on, and shows that too. */
export async function setNotifications(on: boolean): Promise<string | undefined> {
  if (on && supported) granted.value = (await Notification.requestPermission()) === "granted";
  settings.notifications.value = on && granted.value;
  if (!on || granted.value) return undefined;
  const why = supported
    ? "The browser did not allow notifications. Allow them in its settings for this site, then try again."
    : "This browser has no notifications here. Use HTTPS; on an iPhone, add OwlMux to the Home Screen first.";
  showToast(why);
  return why;
}

/** It replaces an earlier one with the same tag. Android shows only a service worker's. */
export async function notify(tag: string, title: string, body: string, data: Destination): Promise<void> {
  if (!notifying.peek()) return;
  await withdraw(tag);
  await (await navigator.serviceWorker.ready).showNotification(title, { tag, body, data });
}

export async function withdraw(tag: string): Promise<void> {
  if (!notifying.peek()) return;
  for (const shown of await (await navigator.serviceWorker.ready).getNotifications({ tag })) shown.close();
}

/** They hold the names of sessions, which must not outlast a login. */
export async function withdrawAll(): Promise<void> {
  if (!isGranted()) return;
  const worker = await navigator.serviceWorker.getRegistration();
  for (const shown of (await worker?.getNotifications()) ?? []) shown.close();
}

export function onNotificationClick(open: (destination: Destination) => void, until: AbortSignal): void {
  if (!supported) return;
  const hear = ({ data }: MessageEvent) => data?.type === "notification" && open(data.data);
  navigator.serviceWorker.addEventListener("message", hear, { signal: until });
}
