import { render } from "preact";
import "./app/register";
import { IssuedKeyDialog } from "./screens/access/issued-key";
import { Pair } from "./screens/pair";
import { Shell } from "./screens/shell";
import { SignIn } from "./screens/sign-in";
import { UpgradeOffer } from "./screens/upgrade";
import { WatchPage } from "./screens/watch";
import { followRememberedLogin, workspace } from "./state/auth";
import { pairingCode, watchToken } from "./state/fragment";
import { warmUp } from "./terminal/geometry";

function App() {
  const [token, code, signedIn] = [watchToken.value, pairingCode.value, workspace.value];
  if (token !== undefined) return <WatchPage key={token} token={token} />;
  if (code !== undefined) return <Pair key={code} code={code} />;
  return signedIn ? <Shell key={signedIn} workspace={signedIn} /> : <SignIn />;
}

// A page that was opened by a share link has no use for this browser's login.
watchToken.subscribe((token) => token === undefined && followRememberedLogin());

render(
  <>
    <App />
    <UpgradeOffer />
    <IssuedKeyDialog />
  </>,
  document.getElementById("app") as HTMLElement,
);
// After the first paint, while the user or the server is still busy with signing in.
requestAnimationFrame(() => setTimeout(warmUp));
