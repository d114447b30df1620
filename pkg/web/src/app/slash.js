// At "/owl", the page's relative URLs miss "/owl/". Where a proxy strips that path, only the browser can tell.
const base = new URL(".", import.meta.url).pathname;
if (`${location.pathname}/` === base) location.replace(base + location.search + location.hash);
