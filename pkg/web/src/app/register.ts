// There are no service workers over plain HTTP, nor behind an untrusted certificate. The page works without one.
navigator.serviceWorker?.register("sw.js").catch(() => {});
