// Android shows a notification only through a service worker, and that is all this one is for.
// It has no fetch handler, so every request goes to the network and no page or reply can be stale.

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showPage(event.notification.data));
});

async function showPage(data) {
  // The most recently focused comes first. Another application may live below this one's path.
  const windows = await clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = windows.find(({ url }) => new URL(".", url).href === registration.scope && !url.includes("#watch="));
  if (!page) return clients.openWindow("./#overview");
  page.postMessage({ type: "notification", data });
  return page.focus();
}
